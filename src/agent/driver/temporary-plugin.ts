import { chmodSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import type { Client, TemporaryPlugin } from '../../clients/client';
import { clients, defaultClient } from '../../clients/registry';
import { readTextLossy } from '../../platform/fs/files';
import { getClaudeDirectory } from '../../platform/fs/paths';
import { replaceFile } from '../../platform/fs/write';
import { getSanitizedEnvironment } from '../../platform/process/shell';
import { createLaunchCommands, generateLauncherFiles, getCurrentRuntime, launcherFile } from '../install/launcher';
import { readSkills } from '../skills';

/** Writes a launcher for the current build, outside every directory that a sandboxed agent can write to. */
export async function writeTemporaryPlugin(client: Client | undefined, dist: string): Promise<TemporaryPlugin> {
  const targetClient = client ?? defaultClient;
  const directory = join(getClaudeDirectory(), 'binnacle', 'kits', client?.name ?? 'command');
  const setup = {
    version,
    skills: readSkills(dist, targetClient.words),
    ...createLaunchCommands(targetClient, directory),
  };
  const files = {
    ...(client?.launching.acceptsPluginDirectory && client.files(setup)),
    ...generateLauncherFiles(getCurrentRuntime(), targetClient, directory),
    'dist/cli.js': `require(${JSON.stringify(join(dist, 'cli.js'))});\n`,
  };
  for (const [path, text] of Object.entries(files))
    if (readTextLossy(join(directory, path)) !== text)
      await replaceFile(join(directory, path), text, { private: true });
  chmodSync(join(directory, launcherFile), 0o700);
  return { folder: directory, server: setup.server };
}

/** Returns an environment with `binnacle` on PATH, and without the variables of any parent client. */
export function buildAgentEnvironment({ folder: directory }: TemporaryPlugin): NodeJS.ProcessEnv {
  const env = getSanitizedEnvironment(...clients.flatMap(({ variables }) => Object.values(variables)));
  const path = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...env, [path]: [dirname(join(directory, launcherFile)), env[path]].join(delimiter) };
}
