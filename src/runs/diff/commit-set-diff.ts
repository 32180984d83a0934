import { createKeyIndex } from '../../common/index-by';
import type { Commit } from '../../git/history/commits';
import { listChangedFiles, type ChangedFile } from '../../git/history/diffs';
import { isMerge } from '../reconcile/logged';
import { subtractSpanChanges, type BlobSpan } from './subtract-changes';

/** A contiguous sequence of changes to one file. */
export interface FileDiffSegment extends ChangedFile {
  from: string | undefined;
  to: string;
  /** Set if other commits changed the file in between. The diff base is then `subtractSpanChanges` of these spans. */
  spans?: BlobSpan[];
  /** Set if the file's diff is split into several segments. */
  part?: { number: number; of: number };
}

/**
 * Returns the changes made by `commits` (in any order), excluding those of merges and other commits between them. A
 * file is split into several segments if such changes overlap or are adjacent to those of `commits`.
 */
export async function diffCommitSet(
  root: string,
  commits: readonly Commit[],
  signal: AbortSignal,
): Promise<FileDiffSegment[]> {
  const segments: FileDiffSegment[] = [];
  for (const { first, last } of findLinearRanges(
    commits.filter((commit) => commits.length === 1 || !isMerge(commit)),
  )) {
    const [from] = first.parents;
    for (const file of await listChangedFiles(root, from, last.sha, { signal }))
      segments.push(joinAdjacentSegments({ ...file, from, to: last.sha }, segments));
  }
  const indexBySha = new Map(commits.map(({ sha }, index) => [sha, index]));
  segments.sort((a, b) => (indexBySha.get(a.to) ?? 0) - (indexBySha.get(b.to) ?? 0));
  const getPath = ({ before, after }: FileDiffSegment): string => after ?? before ?? '';
  const getSegments = createKeyIndex(segments, (segment) => [getPath(segment)]);
  const paths = [...new Set(segments.map(getPath))].filter(Boolean).sort((a, b) => a.localeCompare(b));
  const files: FileDiffSegment[] = [];
  for (const path of paths) files.push(...(await combineSegments(root, getSegments(path), signal)));
  return files;
}

async function combineSegments(
  root: string,
  parts: readonly FileDiffSegment[],
  signal: AbortSignal,
): Promise<readonly FileDiffSegment[]> {
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last || first === last) return parts;
  const spans = parts.map(({ beforeBlob, afterBlob }): BlobSpan => [beforeBlob, afterBlob]);
  if (parts.every(({ before, after }) => before && after) && (await subtractSpanChanges(root, spans, signal)))
    return [{ ...first, afterBlob: last.afterBlob, to: last.to, spans }];
  return parts.map((part, index) => ({ ...part, part: { number: index + 1, of: parts.length } }));
}

/** Groups `commits` into parent-child chains, each of which needs only one diff. */
function findLinearRanges(commits: readonly Commit[]): { first: Commit; last: Commit }[] {
  const shas = new Set(commits.map(({ sha }) => sha));
  const getChildren = createKeyIndex(commits, ({ parents }) => parents.slice(0, 1));
  const getOnlyChild = ({ sha }: Commit): Commit | undefined =>
    getChildren(sha).length === 1 ? getChildren(sha)[0] : undefined;
  return commits
    .filter(({ parents: [parent = ''] }) => !shas.has(parent) || getChildren(parent).length > 1)
    .map((first) => {
      let last = first;
      for (let next = getOnlyChild(last); next; next = getOnlyChild(last)) last = next;
      return { first, last };
    });
}

/** Merges into `segment` the segments that directly precede or follow it, and removes them from `others`. */
function joinAdjacentSegments(segment: FileDiffSegment, others: FileDiffSegment[]): FileDiffSegment {
  const isContinuedBy = (a: FileDiffSegment, b: FileDiffSegment): boolean =>
    a.after !== undefined && a.after === b.before && a.afterBlob === b.beforeBlob;
  const other = others.find((each) => isContinuedBy(each, segment) || isContinuedBy(segment, each));
  if (!other) return segment;
  others.splice(others.indexOf(other), 1);
  const [{ before, beforeBlob, from }, later] = isContinuedBy(other, segment) ? [other, segment] : [segment, other];
  return joinAdjacentSegments({ ...later, before, beforeBlob, from }, others);
}
