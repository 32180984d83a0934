import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectCacheDirectory } from './project.mjs';
import { findOnPath } from './subprocess.mjs';

export const windowsNode = join(projectCacheDirectory, 'windows-node', 'node.exe');

export const hasWine = process.platform === 'linux' && Boolean(findOnPath('wine')) && existsSync(windowsNode);

export const wineInstallHint =
  'Install wine, and run `micromamba create -p .cache/windows-node --platform win-64 -c conda-forge nodejs=20`.';
