import { createKeyIndex } from '../../common/index-by';
import type { Commit } from '../../git/history/commits';
import type { RevertedCommit } from './match/reverts';

export interface Reconciliation {
  state: 'ok' | 'busy' | 'unknown';
  /** Why the state is not `ok`, as a clause. */
  reason: string | undefined;
  /** The run's own commits, merges included, newest first. */
  commits: Commit[];
  /** Logged commits that are not in `commits`: landed on the base, or only referenced. */
  elsewhere: Commit[];
  /** A pair for each logged name and each commit that it currently resolves to. */
  resolved: [name: string, sha: string][];
  /** Newest first. */
  unlogged: Commit[];
  /** Logged commits that new work was amended or squashed into. */
  extended: Commit[];
  /** The unlogged commits that were made on another branch. */
  takenIn: string[];
  reverted: RevertedCommit[];
  /** The logged names whose work the branch no longer has: those in `missing`, and those accepted as dropped. */
  dropped: string[];
  rewritten: { from: string; to: string; changed: boolean }[];
  missing: { sha: string; subject: string | undefined; entry: string }[];
  /** Pruned logged commits with no fingerprint, which may or may not have successors on the branch. */
  untraced: { sha: string; entry: string }[];
}

/** The summary that a status needs, so that the long lists need not be loaded. */
export interface CommitOverview {
  hasLoggedCommits: boolean;
  latestCommits: Commit[];
}

export function getCommitOverview({ commits, resolved }: Pick<Reconciliation, 'commits' | 'resolved'>): CommitOverview {
  return { hasLoggedCommits: resolved.length > 0, latestCommits: commits.slice(0, 5) };
}

export interface GitFindings extends Reconciliation, CommitOverview {
  head: string | undefined;
  /** The full SHA, if the repo has that commit. */
  baseSha: string | undefined;
  baseTips: string[];
  /** The paths of the changes that are not committed. Undefined if the working tree was not read. */
  uncommitted: string[] | undefined;
  /** True if a hook's git query did not complete. A later command may succeed. */
  isUnanswered?: boolean;
}

export function createUncheckedFindings(state: 'busy' | 'unknown', reason: string): GitFindings {
  const empty = { commits: [], elsewhere: [], resolved: [], unlogged: [], rewritten: [], missing: [] };
  return {
    ...getCommitOverview(empty),
    state,
    reason,
    ...empty,
    extended: [],
    takenIn: [],
    reverted: [],
    dropped: [],
    untraced: [],
    head: undefined,
    baseSha: undefined,
    baseTips: [],
    uncommitted: undefined,
  };
}

const lookups = new WeakMap<Reconciliation, (name: string) => Commit[]>();

/** Returns the commits that the logged id or range `name` resolves to, after any rewrite. */
export function resolveLoggedCommits(findings: Reconciliation, name: string): Commit[] {
  let findCommits = lookups.get(findings);
  if (!findCommits) {
    const bySha = new Map([...findings.commits, ...findings.elsewhere].map((commit) => [commit.sha, commit]));
    const getPairs = createKeyIndex(findings.resolved, ([logged]) => [logged]);
    lookups.set(findings, (findCommits = (logged) => getPairs(logged).flatMap(([, sha]) => bySha.get(sha) ?? [])));
  }
  return findCommits(name);
}

export function resolveLoggedCommit(findings: Reconciliation, name: string): Commit | undefined {
  return resolveLoggedCommits(findings, name)[0];
}

/** Returns every commit that contains unlogged work, newest first. */
export function getCommitsToLog({ commits, unlogged, extended }: Reconciliation): Commit[] {
  if (extended.length === 0) return unlogged;
  const shas = new Set([...unlogged, ...extended].map(({ sha }) => sha));
  return commits.filter(({ sha }) => shas.has(sha));
}
