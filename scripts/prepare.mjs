// Builds on install. For `npm install --global` from a git URL, npm passes --global on to its own preparation step,
// which then installs no devDependencies, and symlinks its temporary clone at the package's install path.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { projectRoot } from './support/project.mjs';
import { runOrExit } from './support/subprocess.mjs';

if (!existsSync(join(projectRoot, 'node_modules', 'esbuild'))) {
  runOrExit('npm', ['ci', '--global=false', '--prefix', projectRoot, '--include=dev', '--ignore-scripts']);
}
await import('./build.mjs');

const prefix = process.env.npm_config_global === 'true' && process.env.npm_config_global_prefix;
const installPath = prefix && join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'binnacle');
const isTemporaryClone = basename(projectRoot).startsWith('git-clone');
if (isTemporaryClone && installPath && existsSync(installPath) && realpathSync(installPath) === projectRoot) {
  unlinkSync(installPath);
  mkdirSync(installPath);
}
