import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { projectCacheDirectory } from '../support/project.mjs';
import { findOnPath, runInProjectRoot } from '../support/subprocess.mjs';

const condaPackage = 'code-server=4.114.0';
const cachedPrefix = join(projectCacheDirectory, 'code-server');

export const codeServerInstallHint =
  'Put micromamba on PATH, and code-server is installed into .cache. ' +
  `Or set BINNACLE_CODE_SERVER to a conda environment that has conda-forge's ${condaPackage}.`;

/** Returns code-server's Node binary and entry file. The wrapper in bin/ is unusable: it splits arguments at spaces. */
export function findCodeServer() {
  const prefix = resolve(process.env.BINNACLE_CODE_SERVER || cachedPrefix);
  const node = join(prefix, 'bin', 'node');
  const entry = join(prefix, 'share', 'code-server', 'out', 'node', 'entry.js');
  return existsSync(node) && existsSync(entry) ? { node, entry } : undefined;
}

export function findOrInstallCodeServer() {
  if (!findCodeServer() && !process.env.BINNACLE_CODE_SERVER && findOnPath('micromamba')) {
    console.log(`Installing ${condaPackage} into ${cachedPrefix}`);
    const channels = ['--override-channels', '--channel', 'conda-forge'];
    runInProjectRoot('micromamba', ['create', '--yes', '--quiet', '--prefix', cachedPrefix, ...channels, condaPackage]);
  }
  return findCodeServer();
}
