import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { projectCacheDirectory, projectRoot } from '../../scripts/support/project.mjs';

/**
 * Builds and caches the CLI at `commit`, and returns its path. Outside CI, a missing commit gives undefined.
 * The build uses this project’s node_modules, so `@secretlint/core` is a devDependency for the releases that bundle it.
 */
export function buildReleasedCli(commit: string) {
  const directory = join(projectCacheDirectory, `release-${commit}`);
  const runProgram = (program: string, args: string[], cwd: string, input?: Buffer) =>
    execFileSync(program, args, { cwd, input, maxBuffer: 2 ** 28, stdio: 'pipe' });
  if (!existsSync(join(directory, 'dist', 'build-id'))) {
    let archive: Buffer;
    try {
      archive = runProgram('git', ['archive', commit, 'src', 'scripts', 'media', 'package.json'], projectRoot);
    } catch (error) {
      if (process.env.CI === 'true') throw error;
      return undefined;
    }
    rmSync(directory, { recursive: true, force: true });
    mkdirSync(directory, { recursive: true });
    runProgram('tar', ['-x'], directory, archive);
    runProgram(process.execPath, ['scripts/build.mjs'], directory);
  }
  return join(directory, 'dist', 'cli.js');
}
