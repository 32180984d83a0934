import { isTrivialLineHash, type FilePatch } from '../../../git/history/patches';
import type { CommitFingerprint } from './fingerprint';

/** A fingerprint indexed for comparison. A line key is the sign, hash and path of one added or removed line. */
export interface LineSet {
  fingerprint: CommitFingerprint;
  files: FilePatch[];
  paths: Set<string>;
  lineKeys: Set<string>;
  /** The most distinctive line keys. Added lines are preferred, since alternative changes remove the same lines. */
  key: string[];
}

export function toLineKey(sign: '+' | '-', hash: string, path: string): string {
  return `${sign}${hash} ${path}`;
}

export function invertLineKeySign(lineKey: string): string {
  return (lineKey.startsWith('+') ? '-' : '+') + lineKey.slice(1);
}

export function isSignificantLineKey(lineKey: string): boolean {
  return !isTrivialLineHash(lineKey.slice(1));
}

export function getLineKeyPath(lineKey: string): string {
  return lineKey.slice(lineKey.indexOf(' ') + 1);
}

/** `renames` maps old paths to current ones. Line keys in `boilerplate` are left out of `key` where possible. */
export function createLineSet(
  fingerprint: CommitFingerprint,
  renames?: ReadonlyMap<string, string>,
  boilerplate?: ReadonlySet<string>,
): LineSet {
  const files = (fingerprint.patch?.files ?? []).map((file) => ({
    ...file,
    path: renames?.get(file.path) ?? file.path,
  }));
  const added = new Set(files.flatMap(({ path, added }) => added.map((hash) => toLineKey('+', hash, path))));
  const removed = new Set(files.flatMap(({ path, removed }) => removed.map((hash) => toLineKey('-', hash, path))));
  const significant = [...added].filter(isSignificantLineKey);
  const distinctive = significant.filter((lineKey) => !boilerplate?.has(lineKey));
  const key = [distinctive, significant, [...removed].filter(isSignificantLineKey), [...added], [...removed]].find(
    ({ length }) => length > 0,
  );
  const paths = new Set(files.map(({ path }) => path));
  return { fingerprint, files, paths, lineKeys: new Set([...added, ...removed]), key: key ?? [] };
}

/** Returns `fingerprint` without the lines that any of `others` also has. */
export function subtractSharedLines(
  fingerprint: CommitFingerprint,
  others: readonly CommitFingerprint[],
): CommitFingerprint {
  const otherLineKeys = new Set(others.flatMap((other) => [...createLineSet(other).lineKeys]));
  const files = (fingerprint.patch?.files ?? [])
    .map(({ path, added, removed, places: hunkContexts }) => ({
      ...{ path, places: hunkContexts, before: '', after: '' },
      added: added.filter((hash) => !otherLineKeys.has(toLineKey('+', hash, path))),
      removed: removed.filter((hash) => !otherLineKeys.has(toLineKey('-', hash, path))),
    }))
    .filter(({ added, removed }) => [...added, ...removed].some((hash) => !isTrivialLineHash(hash)));
  return { ...fingerprint, patch: { checksum: '', files } };
}

const maxCoincidentalLineCount = 2;

/**
 * Returns true if both commits make the same change of at most `maxCoincidentalLineCount` lines, but with different
 * author times and hunk contexts. Such a match is not a rewrite.
 */
export function isCoincidentalMatch(original: LineSet, other: LineSet): boolean {
  const getHunkContexts = ({ files }: LineSet): string[] => files.flatMap(({ places: hunkContexts }) => hunkContexts);
  return (
    original.key.length <= maxCoincidentalLineCount &&
    original.fingerprint.patch?.checksum === other.fingerprint.patch?.checksum &&
    original.fingerprint.authoredAt !== other.fingerprint.authoredAt &&
    getHunkContexts(original).length > 0 &&
    !getHunkContexts(original).some((hunkContext) => getHunkContexts(other).includes(hunkContext))
  );
}
