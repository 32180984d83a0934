import type { Checkout } from './checkout';
import { listRecentCommits, type Commit } from './history/commits';
import { readWorkingTree, type WorkingTree } from './working-tree';

export interface GitSummary {
  status: string[];
  commits: string[];
}

/** Returns one line per changed file, and one for each of the first five `commits`. */
export function buildGitSummary({ changes }: WorkingTree, commits: readonly Commit[]): GitSummary {
  return {
    status: changes.map(({ code, path }) => `${code} ${path}`),
    commits: commits.slice(0, 5).map(({ short, subject }) => `${short} ${subject}`),
  };
}

export async function readGitSummary(checkout: Checkout): Promise<GitSummary> {
  const tree = await readWorkingTree(checkout);
  return buildGitSummary(tree, await listRecentCommits(checkout.root, tree.head, 5));
}
