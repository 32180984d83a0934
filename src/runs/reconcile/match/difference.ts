import { isFileModeHash } from '../../../git/history/patches';
import { getLineKeyPath, isSignificantLineKey, toLineKey, type LineSet } from './line-set';

// Changes are additive: a squash has the lines of its sources, minus those that one adds and another removes.

class Counter extends Map<string, number> {
  add(key: string, amount: number): void {
    const total = (this.get(key) ?? 0) + amount;
    if (total === 0) this.delete(key);
    else this.set(key, total);
  }
}

/** Returns the net count of each line in `lineSets`: additions minus removals. */
function countNetLines(lineSets: readonly LineSet[]): Map<string, number> {
  const net = new Counter();
  for (const { path, added, removed } of lineSets.flatMap(({ files }) => files)) {
    for (const hash of added) net.add(toLineKey('+', hash, path), 1);
    for (const hash of removed) net.add(toLineKey('+', hash, path), -1);
  }
  return net;
}

/** Returns each file's first and last blob in `lineSets`, or several of each if the changes do not form a chain. */
function computeNetBlobs(lineSets: readonly LineSet[]): Map<string, { before: string; after: string }> {
  const byPath = new Map<string, Counter>();
  for (const { path, before, after } of lineSets.flatMap(({ files }) => files)) {
    const counter = byPath.get(path) ?? new Counter();
    counter.add(before, -1);
    counter.add(after, 1);
    byPath.set(path, counter);
  }
  const serializeBlobs = (counter: Counter, sign: number): string =>
    JSON.stringify(
      [...counter]
        .filter(([, amount]) => amount * sign > 0)
        .map(([blob]) => blob)
        .sort(),
    );
  const changed = [...byPath].filter(([, { size }]) => size > 0);
  return new Map(
    changed.map(([path, counter]) => [
      path,
      { before: serializeBlobs(counter, -1), after: serializeBlobs(counter, 1) },
    ]),
  );
}

/** Compared separately, because a blob id does not include the file mode. */
function computeNetModes(lineSets: readonly LineSet[]): string {
  const modes = [...countNetLines(lineSets)].filter(([lineKey]) =>
    isFileModeHash(lineKey.slice(1, lineKey.indexOf(' '))),
  );
  return modes.sort().join();
}

/** Returns true if the combined change of `newCommits` differs from that of `oldCommits`. */
export function hasDifferentNetChange(oldCommits: readonly LineSet[], newCommits: readonly LineSet[]): boolean {
  if ([...oldCommits, ...newCommits].some(({ fingerprint }) => !fingerprint.patch)) return true;
  if (computeNetModes(oldCommits) !== computeNetModes(newCommits)) return true;
  const [oldChanges, newChanges] = [computeNetBlobs(oldCommits), computeNetBlobs(newCommits)];
  const fromSameStart = [...oldChanges].filter(([path, { before }]) => newChanges.get(path)?.before === before);
  // Blob ids are the most reliable evidence, and the only evidence of reordered lines.
  if (fromSameStart.some(([path, { after }]) => newChanges.get(path)?.after !== after)) return true;
  if (oldChanges.size > 0 && fromSameStart.length === oldChanges.size && oldChanges.size === newChanges.size)
    return false;

  const [oldLines, newLines] = [countNetLines(oldCommits), countNetLines(newCommits)];
  if (oldLines.size !== newLines.size || [...oldLines].some(([lineKey, amount]) => newLines.get(lineKey) !== amount))
    return true;
  if ([...oldCommits, ...newCommits].some(({ files }) => files.some(({ opaque }) => opaque))) return true;
  const [oldChecksum, newChecksum] = [oldCommits, newCommits].map((lineSets) =>
    lineSets.length === 1 ? lineSets[0]?.fingerprint.patch?.checksum : undefined,
  );
  return Boolean(oldChecksum && newChecksum) && oldChecksum !== newChecksum;
}

/** Returns the `newCommits` that change more lines of some file than `oldCommits`. Reworded lines do not count. */
export function filterWithNewWork(oldCommits: readonly LineSet[], newCommits: readonly LineSet[]): LineSet[] {
  if (oldCommits.some(({ fingerprint }) => !fingerprint.patch)) return [];
  const [oldChanges, newChanges] = [countNetLines(oldCommits), countNetLines(newCommits)];
  const growth = new Counter();
  for (const [lineKey, amount] of newChanges)
    if (isSignificantLineKey(lineKey)) growth.add(getLineKeyPath(lineKey), Math.abs(amount));
  for (const [lineKey, amount] of oldChanges)
    if (isSignificantLineKey(lineKey)) growth.add(getLineKeyPath(lineKey), -Math.abs(amount));
  const touched = new Set(oldCommits.flatMap(({ paths }) => [...paths]));
  const opaquePaths = new Set(
    oldCommits.flatMap(({ files }) => files.filter(({ opaque }) => opaque).map(({ path }) => path)),
  );
  const oldLineKeys = new Set(oldCommits.flatMap(({ lineKeys }) => [...lineKeys]));
  const isNew = (lineKey: string): boolean =>
    !oldLineKeys.has(lineKey) &&
    !opaquePaths.has(getLineKeyPath(lineKey)) &&
    (growth.get(getLineKeyPath(lineKey)) ?? 0) > 0;
  return newCommits.filter(
    ({ paths, lineKeys }) => [...paths].some((path) => !touched.has(path)) || [...lineKeys].some(isNew),
  );
}
