import { createLazyValue } from '../common/lazy';
import type { Commit } from '../git/history/commits';
import { advanceHead, createRangeTest } from './head-ranges';
import { getSessionKey, isSessionInWorktree, type WorktreeSession } from './session';

// Git does not record which session made a commit. These rules derive it from each session's ranges of HEAD.

export interface AttributionInput {
  git: { commits: readonly Commit[]; unlogged: readonly Commit[] };
  binnacle: { entries: readonly unknown[] };
  /** `head` is the current result of `readHead`. */
  attendance: { head?: string | undefined };
}

/** A worktree session, with the evidence that it made each unlogged commit. */
export interface Candidate extends WorktreeSession {
  /** False if the session found `commit` on arrival, or had left before it. */
  mayHaveMade: (commit: Commit) => boolean;
  /** 2 if the session was seen to make `commit`, 1 if HEAD reached it during one of its turns, otherwise 0. */
  getScore: (commit: Commit) => number;
  /** The highest score of any unlogged commit. */
  getMaxScore: () => number;
}

export function toCandidates(
  worktreeSessions: readonly WorktreeSession[],
  { git, binnacle, attendance }: AttributionInput,
): Candidate[] {
  const isInRange = createRangeTest(git);
  const getBranchShas = createLazyValue(() => new Set(git.commits.map(({ sha }) => sha)));
  return worktreeSessions.map((worktreeSession) => {
    const { found, foundUpTo = 0, leftAt, lastHead } = worktreeSession.stay;
    const foundShas = new Set(found.map(({ sha }) => sha));
    // A rebase or an amend changes a commit's id and keeps its author date. The next entry logs it.
    const getRewrittenDates = createLazyValue(() => {
      const rewritten = found.filter(
        ({ sha, entries }) => entries === binnacle.entries.length && !getBranchShas().has(sha),
      );
      return new Set(rewritten.map(({ authoredAt }) => authoredAt));
    });
    // An open turn extends to the current HEAD.
    const { ranges = [] } = isSessionInWorktree(worktreeSession)
      ? advanceHead(worktreeSession.presence, worktreeSession.stay, { head: attendance.head, at: Infinity })
      : worktreeSession.stay;
    const getScore = (commit: Commit): number =>
      Math.max(0, ...ranges.filter((range) => isInRange(commit, range)).map(({ isCommit }) => (isCommit ? 2 : 1)));
    return {
      ...worktreeSession,
      mayHaveMade: (commit) =>
        !foundShas.has(commit.sha) &&
        !getRewrittenDates().has(commit.authoredAt) &&
        commit.authoredAt * 1000 > foundUpTo &&
        (leftAt === undefined || isInRange(commit, { to: { head: lastHead?.head, at: leftAt } })),
      getScore,
      getMaxScore: createLazyValue(() => git.unlogged.reduce((max, commit) => Math.max(max, getScore(commit)), 0)),
    };
  });
}

/** Compares scores for `commit`, or for all commits if both are 0. `ended` wins a tie above 0, and the earlier arrival one at 0. */
function isLikelierAuthor(ended: Candidate, running: Candidate, commit: Commit): boolean {
  const [endedScore, runningScore] =
    ended.getScore(commit) + running.getScore(commit) > 0
      ? [ended.getScore(commit), running.getScore(commit)]
      : [ended.getMaxScore(), running.getMaxScore()];
  if (endedScore !== runningScore) return endedScore > runningScore;
  return endedScore > 0 || !isSessionInWorktree(running) || ended.stay.arrivedAt < running.stay.arrivedAt;
}

/** True if `running` may have made `commit`, and no ended session among `candidates` is the likelier author. */
export function isAuthor(running: Candidate, commit: Commit, candidates: readonly Candidate[]): boolean {
  const isCompetingAuthor = (other: Candidate): boolean =>
    other.liveness === 'over' &&
    !running.presence.outlived.includes(getSessionKey(other.presence)) &&
    other.mayHaveMade(commit) &&
    isLikelierAuthor(other, running, commit);
  return running.mayHaveMade(commit) && !candidates.some(isCompetingAuthor);
}
