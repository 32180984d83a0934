import { createLazyValue } from '../common/lazy';
import type { Commit } from '../git/history/commits';
import type { AgentSession, HeadPosition, WorktreeInterval } from './session';

const maxRangeCount = 32;

/** Advances `interval` to `to`. A move of HEAD is recorded as a range if a turn is open or `isCommit` is true. */
export function advanceHead(
  { turnSince, startedAt }: AgentSession,
  interval: WorktreeInterval,
  to: HeadPosition,
  isCommit = false,
): WorktreeInterval {
  // HEAD is unknown for the start of a turn in which the session entered by `cd`.
  const { lastHead: from = { at: turnSince ?? startedAt }, ranges = [] } = interval;
  if (from.head === to.head || (!isCommit && turnSince === undefined)) return { ...interval, lastHead: to };
  const last = ranges.at(-1);
  const isAdjacent = from.head !== undefined && last?.to.head === from.head && last.isCommit === isCommit;
  const merged = isAdjacent ? [...ranges.slice(0, -1), { ...last, to }] : [...ranges, { from, to, isCommit }];
  return { ...interval, lastHead: to, ranges: merged.slice(-maxRangeCount) };
}

export type RangeTest = (commit: Commit, range: { from?: HeadPosition; to: HeadPosition }) => boolean;

/**
 * Returns a test of whether a commit is in `from..to`, by ancestry within `branch.commits`. If a bound's `head` is not
 * on the branch (rewritten, unobserved or reftable), its time is compared with the author date, which a rewrite keeps.
 */
export function createRangeTest(branch: { commits: readonly Commit[] }): RangeTest {
  const getParentsBySha = createLazyValue(() => {
    const parentsBySha = new Map<string, string[]>(
      branch.commits.flatMap(({ parents }) => parents.map((sha) => [sha, []])),
    );
    for (const { sha, parents } of branch.commits) parentsBySha.set(sha, parents);
    return parentsBySha;
  });
  const ancestorsByHead = new Map<string, Set<string>>();
  const isReachable = (sha: string, head: string | undefined): boolean | undefined => {
    if (head === undefined || !getParentsBySha().has(head)) return undefined;
    let ancestors = ancestorsByHead.get(head);
    if (!ancestors) {
      ancestorsByHead.set(head, (ancestors = new Set([head])));
      for (const each of ancestors) for (const parent of getParentsBySha().get(each) ?? []) ancestors.add(parent);
    }
    return ancestors.has(sha);
  };
  return ({ sha, authoredAt }, { from, to }) =>
    (isReachable(sha, to.head) ?? authoredAt * 1000 <= to.at) &&
    !(from && (isReachable(sha, from.head) ?? authoredAt < Math.floor(from.at / 1000)));
}
