import { createKeyIndex } from '../common/index-by';
import type { Commit } from '../git/history/commits';
import { hashHunkContext, hashLine, isTrivialLineHash } from '../git/history/patches';
import type { FingerprintReader } from '../runs/reconcile/git-queries';
import type { CommitFingerprint, FingerprintStore } from '../runs/reconcile/match/fingerprint';
import { createLineSet, isCoincidentalMatch } from '../runs/reconcile/match/line-set';

export interface LineInFile {
  path: string;
  lines: readonly string[];
  index: number;
}

const contextLineCount = 6;
const maxHunkContextDistance = 500;
const maxProbeCount = 100;

/**
 * Returns the candidate that added the line at `index`. A candidate qualifies if `commit` contains its changes, or if
 * `isSource` marks it as rewritten into `commit`.
 */
export async function findAuthoringCommit<Logged extends { fingerprint: CommitFingerprint; isSource: boolean }>(
  reader: FingerprintReader,
  commit: Commit,
  { path, lines, index }: LineInFile,
  candidates: readonly Logged[],
): Promise<Logged | undefined> {
  const hash = hashLine(lines[index] ?? '');
  const [blamed] =
    candidates.length > 0
      ? (await reader.readFingerprints([commit])).map((fingerprint) => createLineSet(fingerprint))
      : [];
  if (!blamed) return undefined;
  const hunkContext = getHunkContextHash(lines, index);
  const addedByCommit = new Set(blamed.files.flatMap(({ added }) => added));
  const getLinesByHash = createKeyIndex(lines, (line) => [hashLine(line)]);

  const scored = candidates.flatMap((logged) => {
    const { fingerprint, isSource } = logged;
    const files = fingerprint.patch?.files ?? [];
    const significantHashes = files.flatMap(({ added }) => added).filter((each) => !isTrivialLineHash(each));
    const sharedCount = significantHashes.filter((each) => addedByCommit.has(each)).length;
    // A line that occurs several times in the file identifies a commit only if the hunk context also matches.
    const distinctive = significantHashes.filter((each) => getLinesByHash(each).length <= 1);
    const isRecognised =
      distinctive.length > 0
        ? distinctive.some((each) => addedByCommit.has(each)) &&
          !isCoincidentalMatch(createLineSet(fingerprint), blamed)
        : files.some(({ places: hunkContexts }) => hunkContexts.includes(hunkContext)) ||
          significantHashes.length > contextLineCount;
    // A commit that only moved the line did not write it.
    const countOccurrences = (side: 'added' | 'removed'): number =>
      files.flatMap((file) => file[side]).filter((each) => each === hash).length;
    if (countOccurrences('added') <= countOccurrences('removed') || fingerprint.sha === commit.sha) return [];
    return files.flatMap((file) => {
      const isSameFile = file.path === path || blamed.paths.has(file.path);
      const context = scoreContext(file.added, lines, index);
      const isRelated =
        isSource ||
        (fingerprint.authoredAt <= commit.committedAt &&
          isRecognised &&
          sharedCount > 0 &&
          (isSameFile
            ? 2 * sharedCount >= significantHashes.length || context > 2
            : sharedCount === significantHashes.length));
      return isRelated && context > 0
        ? {
            logged,
            score:
              context +
              scoreProximity(file.places, lines, index) +
              (file.path === path ? 100 : 0) +
              (isSource ? 1000 : 0),
          }
        : [];
    });
  });
  // Candidates are in log order, so on equal scores the later commit wrote the current line.
  return scored.reduce<(typeof scored)[number] | undefined>(
    (best, each) => (best && best.score > each.score ? best : each),
    undefined,
  )?.logged;
}

/** Returns the hash of the function header that git would print for a hunk at `index`. */
function getHunkContextHash(lines: readonly string[], index: number): string {
  return hashHunkContext(lines.slice(0, index).findLast((line) => /^[A-Za-z_$]/.test(line)) ?? '');
}

/**
 * For a line written in a conflict resolution, returns the logged commits that replaced lines in the same hunk context
 * and whose changes `commit` does not fully contain. `commit` must be a squash of the run, which is detected by its
 * containing all the changes of another logged commit.
 */
export async function findConflictedCommits(
  reader: FingerprintReader,
  commit: Commit,
  { path, lines, index }: LineInFile,
  fingerprints: FingerprintStore,
): Promise<CommitFingerprint[]> {
  const hunkContext = getHunkContextHash(lines, index);
  const replacing = fingerprints
    .withLine(hunkContext)
    .filter(({ patch }) =>
      patch?.files.some((file) => file.path === path && file.places.includes(hunkContext) && file.removed.length > 0),
    );
  const [blamed] =
    replacing.length > 0
      ? (await reader.readFingerprints([commit])).map((fingerprint) => createLineSet(fingerprint))
      : [];
  if (!blamed) return [];
  const isContained = (fingerprint: CommitFingerprint): boolean =>
    createLineSet(fingerprint).key.every((lineKey) => blamed.lineKeys.has(lineKey));
  const isSquash = blamed.files
    .flatMap(({ added }) => added.filter((hash) => !isTrivialLineHash(hash)))
    .slice(0, maxProbeCount)
    .some((hash) =>
      fingerprints.withLine(hash).some((fingerprint) => fingerprint.sha !== commit.sha && isContained(fingerprint)),
    );
  return isSquash ? replacing.filter((fingerprint) => !isContained(fingerprint)) : [];
}

/**
 * Returns a score in [0, 1) that is higher the closer above `index` one of `hunkContexts` is. It distinguishes
 * identical lines in different functions.
 */
function scoreProximity(hunkContexts: readonly string[], lines: readonly string[], index: number): number {
  const above = lines.slice(Math.max(index - maxHunkContextDistance, 0), index);
  const position = above.findLastIndex((line) => /^\S/.test(line) && hunkContexts.includes(hashHunkContext(line)));
  return position === -1 ? 0 : 1 / (1 + above.length - position);
}

/** Counts the consecutive `lines` around `index` that occur in `added`. Returns 0 if `lines[index]` does not. */
function scoreContext(added: readonly string[], lines: readonly string[], index: number): number {
  const getHashAtOffset = (offset: number): string | undefined =>
    lines[index + offset] === undefined ? undefined : hashLine(lines[index + offset] ?? '');
  const hashesByOffset = new Map(
    Array.from({ length: 2 * contextLineCount + 1 }, (_, position) => [
      position - contextLineCount,
      getHashAtOffset(position - contextLineCount),
    ]),
  );
  const countMatchingLines = (position: number, direction: number): number => {
    let matchCount = 0;
    while (
      hashesByOffset.get((matchCount + 1) * direction) &&
      added[position + (matchCount + 1) * direction] === hashesByOffset.get((matchCount + 1) * direction)
    )
      matchCount++;
    return matchCount;
  };
  return added.reduce(
    (best, hash, position) =>
      hash === hashesByOffset.get(0)
        ? Math.max(best, 1 + countMatchingLines(position, -1) + countMatchingLines(position, 1))
        : best,
    0,
  );
}
