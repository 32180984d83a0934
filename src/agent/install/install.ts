import { chmodSync, existsSync, rmdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { version } from '../../../package.json';
import type { Client } from '../../clients/client';
import { formatJsonFile } from '../../clients/common';
import { BinnacleError } from '../../common/errors';
import { isFile, listDirectory, readText } from '../../platform/fs/files';
import { withLock } from '../../platform/fs/lock';
import { getRelativePathWithin } from '../../platform/fs/paths';
import { replaceFile } from '../../platform/fs/write';
import { readProgramOutput } from '../../platform/process/programs';
import { collectPluginFiles, createPluginSetup, isOrphaned, listModifiedPluginFiles } from './contents';
import { getCurrentRuntime, getRuntimeWarning, launcherFile, type Runtime } from './launcher';

import { codeCacheDirectory } from '../../platform/process/code-cache';
import {
  readBuildId,
  isConnected,
  getPluginDirectory,
  readInstallManifest,
  installManifestFile,
  type InstallManifest,
} from './install-manifest';
import { readSettings, addRegistration, removeRegistration } from './settings';

/**
 * Throws if the plugin is not installed and SKILL.md or one of `paths` exists. Other user files in the plugin directory
 * are allowed, and an uninstall preserves them.
 */
function assertNoForeignFiles(client: Client, paths: Iterable<string> = []): void {
  const existingFile = ['SKILL.md', ...paths].map((path) => join(getPluginDirectory(client), path)).find(existsSync);
  if (existingFile && !isConnected(client))
    throw new BinnacleError(
      'set-up',
      `Binnacle did not put ${existingFile} there, so it is left alone. Move it away first.`,
    );
}

function listAncestorDirectories(file: string): string[] {
  const directory = dirname(file);
  return directory === file ? [] : [directory, ...listAncestorDirectories(directory)];
}

export interface InstallResult {
  folder: string;
  /** Notices and next steps for the user. */
  advice: string[];
}

/** Copies the plugin out of `dist`, which an extension update deletes. Writes are atomic, as hooks may be running. */
export async function installPlugin(
  client: Client,
  dist: string,
  runtime = getCurrentRuntime(),
  { registers = true } = {},
): Promise<InstallResult> {
  const directory = getPluginDirectory(client);
  const files = collectPluginFiles(client, dist, runtime);
  const registration = registers ? client.registration?.(createPluginSetup(client, dist)) : undefined;
  const missingDirectories = [...files.keys()]
    .flatMap((path) => listAncestorDirectories(join(directory, path)))
    .filter((each) => !existsSync(each));
  // Validate before `withLock` creates a directory, so that a failure leaves no files.
  if (!isOrphaned(client, dist)) assertNoForeignFiles(client, files.keys());
  if (registers) for (const file of client.settingsFiles(homedir())) await readSettings(file);
  const { theirs: userEntries = [] } = registration
    ? await addRegistration(registration, readInstallManifest(client)?.added ?? [])
    : {};

  await withLock(directory, async () => {
    const previous = readInstallManifest(client);
    const settings = registration && (await addRegistration(registration, previous?.added ?? []));
    const manifest: InstallManifest = {
      ...{ version, build: readBuildId(dist), runtime, files: [...files.keys()].sort() },
      folders: [
        ...new Set([...(previous?.folders ?? []), ...missingDirectories.filter((each) => !isPluginPath(client, each))]),
      ],
      added: settings?.added ?? previous?.added ?? [],
    };
    const stale = previous?.files.filter((path) => !files.has(path) && path !== installManifestFile) ?? [];
    const differing = listModifiedPluginFiles(client, files);
    const isRegistered = !settings || settings.text === readText(registration.file);
    const isCurrent = differing.length === 0 && isRegistered && JSON.stringify(previous) === JSON.stringify(manifest);
    const saveManifest = (changes: Partial<InstallManifest>): Promise<void> =>
      replaceFile(join(directory, installManifestFile), formatJsonFile({ ...manifest, ...changes }));

    // `build` is 'unfinished' until the last file is written, so that an interrupted installation is resumed.
    if (!isCurrent) await saveManifest({ build: 'unfinished', files: [...stale, ...manifest.files] });
    for (const path of differing) await replaceFile(join(directory, path), files.get(path) ?? '');
    chmodSync(join(directory, launcherFile), 0o755);
    if (!isRegistered) await replaceFile(registration.file, settings.text);
    removeFiles(client, stale, []);
    if (!isCurrent) await saveManifest({});
  });
  return {
    folder: directory,
    advice: [
      userEntries.map((path) => `Your own ${path} in ${registration?.file ?? ''} stays in use.`),
      client.approval,
      getRuntimeWarning(runtime) ?? [],
    ].flat(),
  };
}

/** Updates an installed plugin to this build. Never installs a missing plugin, and never downgrades. */
export async function refreshPlugin(client: Client, dist: string): Promise<boolean> {
  const manifest = readInstallManifest(client);
  if (!manifest || manifest.version.localeCompare(version, 'en', { numeric: true }) > 0) return false;
  const canReuseRuntime = await isRuntimeUsable(manifest.runtime, manifest.build === readBuildId(dist));
  if (manifest.build === readBuildId(dist) && canReuseRuntime) return false;
  const options = { registers: manifest.build === 'unfinished' };
  await installPlugin(client, dist, canReuseRuntime ? manifest.runtime : getCurrentRuntime(), options);
  return true;
}

/** If `hasRunThisBuild`, checks only that `path` exists. Otherwise also probes for `process.getBuiltinModule`. */
async function isRuntimeUsable({ path, electron }: Runtime, hasRunThisBuild: boolean): Promise<boolean> {
  if (!isFile(path) || hasRunThisBuild) return isFile(path);
  const env = { ...process.env, ...(electron && { ELECTRON_RUN_AS_NODE: '1' }) };
  return (await readProgramOutput(path, ['-p', 'typeof process.getBuiltinModule'], { env }))?.trim() === 'function';
}

export async function uninstallPlugin(client: Client, dist: string): Promise<boolean> {
  if (isOrphaned(client, dist)) await installPlugin(client, dist);
  assertNoForeignFiles(client);
  const manifest = readInstallManifest(client);
  if (!manifest && isConnected(client))
    throw new BinnacleError(
      'set-up',
      `The install manifest ${join(getPluginDirectory(client), installManifestFile)} is damaged. Install it again, and then uninstall.`,
    );
  if (!manifest) return false;
  const registration = client.registration?.(createPluginSetup(client, dist));
  if (registration) {
    const text = await removeRegistration(registration, manifest.added);
    if (text === undefined) rmSync(registration.file, { force: true });
    else if (text !== readText(registration.file)) await replaceFile(registration.file, text);
  }
  rmSync(join(getPluginDirectory(client), 'dist', codeCacheDirectory), { recursive: true, force: true });
  removeFiles(client, [...manifest.files, installManifestFile], manifest.folders);
  return true;
}

/** True if a component of `path` below the client's home starts with "binnacle", as for every installed file. */
function isPluginPath(client: Client, path: string): boolean {
  return /(?:^|\/)binnacle/.test(getRelativePathWithin(client.home(), path) ?? '');
}

/**
 * Removes the plugin files in `paths`, then each emptied directory that is a plugin path or in `createdDirectories`.
 */
function removeFiles(client: Client, paths: readonly string[], createdDirectories: readonly string[]): void {
  const files = paths
    .map((path) => join(getPluginDirectory(client), path))
    .filter((file) => isPluginPath(client, file));
  for (const file of files) rmSync(file, { force: true });
  const directories = [...new Set(files.flatMap(listAncestorDirectories))].filter(
    (each) => isPluginPath(client, each) || createdDirectories.includes(each),
  );
  for (const directory of directories.sort((a, b) => b.length - a.length))
    if (existsSync(directory) && listDirectory(directory).length === 0) rmdirSync(directory);
}
