import { spawn } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { createIsolatedEnv } from '../support/scratch.mjs';
import { findOnPath, runInProjectRoot } from '../support/subprocess.mjs';
import { createEditorProfile } from './profile.mjs';

const defaultLauncherPaths = [
  '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
  '/snap/code/current/usr/share/code/bin/code',
];
const relativeExecutablePaths = [
  '../../code',
  '../../Code.exe',
  '../../../../MacOS/Code',
  '../../../../MacOS/Electron',
];

/** A temporary HOME has no keychain. Without these flags, the editor prompts for one. */
export const noKeychainFlags = ['--use-inmemory-secretstorage', '--use-mock-keychain'];

/**
 * `launcher` is the `code` script, which exits immediately; `executable` is the editor binary.
 * A `code` script with no editor binary, as in an SSH or container terminal, is ignored.
 */
export function findDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return undefined;
  for (const launcher of [findOnPath('code'), ...defaultLauncherPaths].filter((file) => file && existsSync(file))) {
    const executable = relativeExecutablePaths.map((path) => join(realpathSync(launcher), path)).find(existsSync);
    if (executable) return { launcher, executable };
  }
  return undefined;
}

/** Opens `folder` with a new profile that has `vsix` installed, and returns the editor's process. */
export function startDesktop({ launcher, executable }, { folder, home, profileFolder, vsix }) {
  const env = createIsolatedEnv(home);
  const args = [...createEditorProfile(profileFolder), ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  if (!runInProjectRoot(launcher, [...args, '--install-extension', vsix], env))
    throw new Error(`VS Code could not install ${vsix}.`);
  return spawn(executable, [...args, ...noKeychainFlags, '--disable-workspace-trust', folder], {
    env,
    detached: true,
    stdio: 'ignore',
  });
}
