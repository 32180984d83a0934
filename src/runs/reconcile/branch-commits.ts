import { isBranchName } from '../../format/lint/rules';
import type { Checkout } from '../../git/checkout';
import { listCommitsBetween, type Commit } from '../../git/history/commits';
import {
  isBranchRewrite,
  isCommitCreation,
  isFastForwardOrRebaseStart,
  readReflog,
  type ReflogEntry,
} from '../../git/history/reflog';
import type { History } from './logged';
import { getCommitIdentity } from './match/fingerprint';

// Determines the run's commits. These are usually the commits that its base lacks, but the base can merge the run's
// commits, or be rebased and lose its own.

export interface RunBranchState {
  checkout: Checkout;
  head: string;
  baseSha: string;
  baseBranch: string | undefined;
  baseTips: readonly string[];
  moves: readonly ReflogEntry[];
  /** The base commits that the run was observed to build on. */
  forkPoints: readonly string[];
  /** The run's commits that were unlogged at the previous reconcile pass. */
  seenUnlogged: readonly string[];
}

const maxSearchCommitCount = 1000;
const maxFormerTipCount = 50;

/** Returns the run's commits, newest first, and the base commits that they build on. */
export async function readRunCommits(
  branchState: RunBranchState,
): Promise<{ commits: Commit[]; forkPoints: string[] }> {
  const { checkout, head, baseSha, baseTips } = branchState;
  const { root } = checkout;
  const runShas = new Set([
    ...branchState.moves.filter(isCommitCreation).map(({ to }) => to),
    ...branchState.seenUnlogged,
  ]);
  const baseMoves = isBranchName(branchState.baseBranch)
    ? await readReflog(checkout, `refs/heads/${branchState.baseBranch}`)
    : [];
  const formerTips = baseMoves
    .filter(isBranchRewrite)
    .flatMap(({ from }) => from ?? [])
    .slice(0, maxFormerTipCount);
  const bases = [baseSha, ...baseTips, ...branchState.forkPoints, ...formerTips];
  const commits = await listCommitsBetween(root, [head], bases);

  const inRun = new Set(commits.map(({ sha }) => sha));
  const forkPoints = [...new Set([head, ...commits.flatMap(({ parents }) => parents)])].filter(
    (sha) => !inRun.has(sha),
  );
  if (forkPoints.every((sha) => sha === baseSha)) return { commits, forkPoints };

  const landed = [...runShas].some((sha) => !inRun.has(sha));
  const [sinceBase, unreachableFromHead, droppedByBase] = await Promise.all([
    landed ? listCommitsBetween(root, [head], [baseSha]) : commits,
    listCommitsBetween(root, [baseSha, ...branchState.forkPoints], [head], maxSearchCommitCount),
    listCommitsBetween(root, formerTips, [head, ...baseTips], maxSearchCommitCount),
  ]);
  // A rebase off a stacked base makes copies of that base's commits.
  const copied = new Set(
    [...unreachableFromHead, ...droppedByBase].filter(({ sha }) => !runShas.has(sha)).map(getCommitIdentity),
  );
  const isRunCommit = (commit: Commit): boolean =>
    (inRun.has(commit.sha) || runShas.has(commit.sha)) && !copied.has(getCommitIdentity(commit));
  return { commits: sinceBase.filter(isRunCommit), forkPoints };
}

/** Returns the SHAs of the commits that were made on another branch and added by a merge or a rebase onto them. */
export function findForeignCommits(
  { head, commits, moves }: Pick<History, 'head' | 'commits' | 'moves'>,
  knownRunShas: readonly string[],
): Set<string> {
  const runShas = new Set([...moves.filter(isCommitCreation).map(({ to }) => to), ...knownRunShas]);
  const mergeShas = new Set(moves.filter(isFastForwardOrRebaseStart).map(({ to }) => to));
  const bySha = new Map(commits.map((commit) => [commit.sha, commit]));
  for (let commit = bySha.get(head); commit && !mergeShas.has(commit.sha); commit = bySha.get(commit.parents[0] ?? ''))
    runShas.add(commit.sha);
  return new Set(commits.map(({ sha }) => sha).filter((sha) => !runShas.has(sha)));
}
