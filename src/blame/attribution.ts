import { ignoreExpectedErrors } from '../common/errors';
import { createKeyIndex } from '../common/index-by';
import type { Checkout } from '../git/checkout';
import { describeCommits, resolveCommits, type Commit } from '../git/history/commits';
import { addSums, readChangeSum } from '../git/history/legacy-patch-hash';
import { hashLine } from '../git/history/patches';
import { FingerprintReader } from '../runs/reconcile/git-queries';
import { findCommitMentions, type Mention } from '../runs/reconcile/logged';
import type { CommitFingerprint, RewriteRecord } from '../runs/reconcile/match/fingerprint';
import type { ListedRun } from '../runs/store/list';
import { findAuthoringCommit, findConflictedCommits, type LineInFile } from './line-author';

/** The location at which an entry of `run` logs a commit. */
export interface CommitOrigin extends Mention {
  run: ListedRun;
}

interface LogReference {
  origin: CommitOrigin;
  /** The commit id, possibly abbreviated, from the entry or from its expanded range. */
  name: string;
  rewrite: RewriteRecord | undefined;
}

const maxUnstoredCommits = 500;

/**
 * Finds the entries that logged `line`. `commit` is the blame result, which may be a rewrite or a squash of the logged
 * commits.
 */
export async function attributeLine(
  checkout: Checkout,
  commit: Commit,
  line: LineInFile,
  runs: readonly ListedRun[],
): Promise<{ found: CommitOrigin[]; beside: CommitOrigin[] }> {
  const references = runs.flatMap(listLogReferences);
  const directReferences = references.filter(({ name }) => commit.sha.startsWith(name));
  const sources = references.filter(({ rewrite }) => rewrite?.became?.includes(commit.sha));
  if (sources.length === 0 && directReferences.some(({ origin }) => origin.done))
    return { found: selectOrigins(directReferences), beside: [] };
  const isUnchangedRewrite =
    sources.every(({ rewrite }) => !rewrite?.changed) && new Set(sources.map(({ name }) => name)).size === 1;
  if (isUnchangedRewrite) return { found: selectOrigins(sources), beside: [] };

  const { fingerprints, unreadable } = await findFingerprintsWithLine(
    checkout,
    hashLine(line.lines[line.index] ?? ''),
    references,
  );
  const reader = new FingerprintReader(checkout);
  const author = await findAuthoringCommit(
    reader,
    commit,
    line,
    fingerprints.map((each) => ({
      ...each,
      isSource: each.references.some((reference) => sources.includes(reference)),
    })),
  );
  // Without a patch, `line` cannot be distinguished from the other changes in `commit`, so match whole commits.
  const fallbackReferences = author
    ? []
    : [
        ...unreadable.filter((each) => sources.includes(each)),
        ...(await matchByLegacyHash(checkout, commit, unreadable)),
      ];
  const matches = [author?.references ?? [], directReferences, fallbackReferences].find(({ length }) => length > 0);
  if (matches) return { found: selectOrigins(matches, matches !== fallbackReferences), beside: [] };
  const conflicted = await findConflictedReferences(reader, commit, line, references);
  return { found: [], beside: selectOrigins(conflicted.length > 0 ? conflicted : sources) };
}

async function findConflictedReferences(
  reader: FingerprintReader,
  commit: Commit,
  line: LineInFile,
  references: readonly LogReference[],
): Promise<LogReference[]> {
  for (const run of new Set(references.map(({ origin }) => origin.run))) {
    const fingerprints = run.stored ? await findConflictedCommits(reader, commit, line, run.stored.prints()) : [];
    if (fingerprints.length > 0)
      return references.filter(
        ({ origin, name }) => origin.run === run && fingerprints.some(({ sha }) => sha.startsWith(name)),
      );
  }
  return [];
}

interface LoggedFingerprint {
  fingerprint: CommitFingerprint;
  references: LogReference[];
}

/**
 * Returns the fingerprints of the logged commits that contain line `hash`. A patch that was never stored is read from
 * git. References that git cannot resolve are returned in `unreadable`.
 */
async function findFingerprintsWithLine(
  checkout: Checkout,
  hash: string,
  references: readonly LogReference[],
): Promise<{ fingerprints: LoggedFingerprint[]; unreadable: LogReference[] }> {
  const fingerprints: LoggedFingerprint[] = [];
  const unstored: LogReference[] = [];
  for (const run of new Set(references.map(({ origin }) => origin.run))) {
    const runReferences = references.filter(({ origin }) => origin.run === run && origin.done);
    const getByPrefix = createKeyIndex(runReferences, ({ name }) => [name.slice(0, 7)]);
    const stored = run.stored?.prints();
    for (const fingerprint of stored?.withLine(hash) ?? [])
      fingerprints.push({
        fingerprint,
        references: getByPrefix(fingerprint.sha.slice(0, 7)).filter(({ name }) => fingerprint.sha.startsWith(name)),
      });
    unstored.push(...runReferences.slice(-maxUnstoredCommits).filter(({ name }) => !stored?.hasPatch(name)));
  }
  const shas = await resolveCommits(
    checkout.root,
    unstored.map(({ name }) => name),
  );
  for (const fingerprint of await new FingerprintReader(checkout).readFingerprints(
    await describeCommits(checkout.root, [...new Set(shas.values())]),
  ))
    fingerprints.push({ fingerprint, references: unstored.filter(({ name }) => shas.get(name) === fingerprint.sha) });
  return {
    fingerprints: fingerprints.filter((each) => each.references.length > 0),
    unreadable: unstored.filter(({ name }) => !shas.has(name)),
  };
}

/** For commits stored in format 1: matches the patch hash of `commit` against each commit and each run's sum. */
async function matchByLegacyHash(
  checkout: Checkout,
  commit: Commit,
  unreadable: readonly LogReference[],
): Promise<LogReference[]> {
  const sumsByRun = [...new Set(unreadable.map(({ origin }) => origin.run))].map((run) => {
    const fingerprints = run.stored?.prints();
    return unreadable.flatMap((reference) => {
      const fingerprint =
        reference.origin.run === run ? fingerprints?.find(reference.rewrite?.became?.[0] ?? reference.name) : undefined;
      return fingerprint?.sum ? { reference, sha: fingerprint.sha, sum: fingerprint.sum } : [];
    });
  });
  if (sumsByRun.flat().length === 0) return [];
  const expectedSum = await ignoreExpectedErrors(() => readChangeSum(checkout.root, commit.sha));
  const sumHashes = (runSums: (typeof sumsByRun)[number]): number =>
    addSums([...new Map(runSums.map(({ sha, sum }) => [sha, sum])).values()]);
  return sumsByRun
    .flatMap((runSums) =>
      sumHashes(runSums) === expectedSum ? runSums : runSums.filter(({ sum }) => sum === expectedSum),
    )
    .map(({ reference }) => reference);
}

function listLogReferences(run: ListedRun): LogReference[] {
  const rewrites = new Map(run.stored?.fates().records);
  return findCommitMentions(run.binnacle.entries).flatMap((mention) => {
    const origin = { ...mention, run };
    return (rewrites.get(mention.name)?.members ?? [mention.name]).map((name) => ({
      origin,
      name,
      rewrite: rewrites.get(name),
    }));
  });
}

/**
 * If `isRanked`, prefers Done lines that name subtasks, then other Done lines (as in a run that only merged the
 * commit), then the first plain reference.
 */
function selectOrigins(references: readonly LogReference[], isRanked = true): CommitOrigin[] {
  const origins = [...new Map(references.map(({ origin }) => [origin.done ?? origin, origin])).values()];
  const ranks = [
    origins.filter(({ done }) => done?.about.length),
    origins.filter(({ done }) => done),
    origins.slice(0, 1),
  ];
  return isRanked ? (ranks.find(({ length }) => length > 0) ?? []) : origins;
}
