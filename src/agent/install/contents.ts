import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../../package.json';
import type { Client, PluginSetup } from '../../clients/client';
import { isFile, readBytes, tryReadStateFile } from '../../platform/fs/files';
import { readSkills } from '../skills';
import { createLaunchCommands, generateLauncherFiles, type Runtime } from './launcher';

import { codeCacheDirectory } from '../../platform/process/code-cache';
import { isConnected, getPluginDirectory } from './install-manifest';

/** `dist` is the directory that contains cli.js. */
export function createPluginSetup(client: Client, dist: string): PluginSetup {
  return {
    version,
    skills: readSkills(dist, client.words),
    ...createLaunchCommands(client, getPluginDirectory(client)),
  };
}

/** Returns the contents of every plugin file, keyed by path relative to the plugin directory. */
export function collectPluginFiles(client: Client, dist: string, runtime: Runtime): Map<string, Buffer> {
  const programFiles = readdirSync(dist, { recursive: true, encoding: 'utf8' })
    .filter((path) => !path.startsWith('editor') && !path.startsWith(codeCacheDirectory) && isFile(join(dist, path)))
    .map((path) => [join('dist', path), readFileSync(join(dist, path))] as const);
  const generated = Object.entries({
    ...client.files(createPluginSetup(client, dist)),
    ...generateLauncherFiles(runtime, client, getPluginDirectory(client)),
  }).map(([path, text]) => [join(path), Buffer.from(text)] as const);
  return new Map([...programFiles, ...generated]);
}

export function listModifiedPluginFiles(client: Client, files: ReadonlyMap<string, Buffer>): string[] {
  return [...files]
    .filter(([path, bytes]) => !readBytes(join(getPluginDirectory(client), path))?.equals(bytes))
    .map(([path]) => path);
}

/** True if the plugin directory and its manifest were deleted, but hook files outside it still reference it. */
export function isOrphaned(client: Client, dist: string): boolean {
  if (isConnected(client)) return false;
  const externalPaths = Object.keys(client.files(createPluginSetup(client, dist))).filter((path) =>
    path.startsWith('..'),
  );
  return externalPaths.some((path) =>
    tryReadStateFile(join(getPluginDirectory(client), path))?.includes(`hook start --agent ${client.name}`),
  );
}
