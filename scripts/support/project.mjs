import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

// Searches upwards, because a fixed relative path would be wrong when this file is bundled into .cache.
function findProjectRoot(directory) {
  if (existsSync(join(directory, 'scripts', 'support', 'project.mjs'))) return directory;
  return dirname(directory) === directory ? process.cwd() : findProjectRoot(dirname(directory));
}

/** @type {string} */
export const projectRoot = findProjectRoot(import.meta.dirname);
export const projectCacheDirectory = join(projectRoot, '.cache');
export const vsixFile = join(projectRoot, 'binnacle.vsix');
