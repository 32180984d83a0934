import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { TestRepo } from './repo';

/** Deletes the locks of a killed process, so that the next command does not wait for their timeout. */
export function removeLocks(repo: TestRepo) {
  const directory = join(repo.path, '.git/binnacle/locks');
  for (const name of existsSync(directory) ? readdirSync(directory) : [])
    if (name.endsWith('.lock')) rmSync(join(directory, name), { recursive: true });
}
