import { join } from 'node:path';
import { getRepoDirectory, type Checkout } from '../../git/checkout';

/**
 * Returns the two default parent directories of worktrees. For a submodule, `beside` is next to the superproject, which
 * would otherwise contain the worktrees.
 */
export function getDefaultWorktreeDirectories(repo: Checkout): { beside: string; inside: string } {
  const outer = /^(.+?)[/\\]\.git[/\\]modules[/\\]/.exec(repo.commonDir)?.[1] ?? getRepoDirectory(repo);
  return {
    beside: `${outer.replace(/\.git$/, '')}.worktrees`,
    inside: join(getRepoDirectory(repo), '.claude', 'worktrees'),
  };
}
