import { splitCommitRange } from '../../format/parse/references';
import type { Commit } from '../../git/history/commits';
import { isMerge, type LoggedRef } from './logged';
import type { RewriteMap } from './match/fingerprint';

/** Returns the run's non-merge commits that are reachable from `last` and not from `first`, excluding `last`. */
export function listCommitsInRange(bySha: ReadonlyMap<string, Commit>, first: Commit, last: Commit): Commit[] {
  const collectAncestors = (from: Commit, stop?: Commit): Set<Commit> => {
    const reached = new Set([from]);
    for (const commit of reached) {
      if (commit.sha !== stop?.sha)
        for (const parent of commit.parents.flatMap((sha) => bySha.get(sha) ?? [])) reached.add(parent);
    }
    return reached;
  };
  const between = [...collectAncestors(last, first)];
  // The range is empty if `first` is in the run and is not an ancestor of `last`.
  if (bySha.has(first.sha) && !between.some(({ sha }) => sha === first.sha)) return [];
  const older = between.some(isMerge) ? collectAncestors(first) : new Set<Commit>();
  return between.filter(
    (commit) => commit.sha !== first.sha && commit.sha !== last.sha && !older.has(commit) && !isMerge(commit),
  );
}

/** Records the members of each range whose ends resolve, only once: they cannot be recomputed after a rebase. */
export function expandRanges(
  commits: readonly Commit[],
  ranges: readonly LoggedRef[],
  findCommit: (name: string) => Commit | undefined,
  rewrites: RewriteMap,
): void {
  const unexpanded = ranges.filter(({ name }) => !rewrites.get(name)?.members);
  const bySha = new Map(unexpanded.length > 0 ? commits.map((commit) => [commit.sha, commit]) : []);
  for (const { name } of unexpanded) {
    const [first, last] = (splitCommitRange(name) ?? []).map(findCommit);
    if (first && last)
      rewrites.set(name, {
        members: listCommitsInRange(bySha, first, last)
          .map(({ sha }) => sha)
          .reverse(),
      });
  }
}
