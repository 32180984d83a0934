import { ignoreExpectedErrors } from '../../common/errors';
import { readBlobContents } from '../../git/objects/blobs';
import { mergeContents } from '../../git/objects/merge-file';

/** The blob ids of a file before and after an uninterrupted sequence of changes. */
export type BlobSpan = [before: string, after: string];

/**
 * Returns the file after the last of `spans`, with the spans' changes reverted and those between them kept. Returns
 * undefined if the two kinds overlap or are adjacent, or if a version is binary or a submodule.
 */
export async function subtractSpanChanges(
  root: string,
  spans: readonly BlobSpan[],
  signal?: AbortSignal,
): Promise<Buffer | undefined> {
  const versions = await ignoreExpectedErrors(() => Promise.all(spans.flat().map((id) => readBlobContents(root, id))));
  if (!versions || versions.some((version) => version.includes(0))) return undefined;
  let result = versions[0];
  for (let index = 1; result; index += 2) {
    const [spanEnd, nextSpanStart] = versions.slice(index, index + 2);
    if (!spanEnd || !nextSpanStart) break;
    const merged = await mergeContents(root, { base: spanEnd, ours: result, theirs: nextSpanStart }, signal);
    // Git merges identical changes cleanly, which would hide a span's change that another commit reverted. So applying
    // the spans' changes to `merged` must reproduce `nextSpanStart`.
    const reapplied = merged && (await mergeContents(root, { base: result, ours: merged, theirs: spanEnd }, signal));
    result = reapplied?.equals(nextSpanStart) ? merged : undefined;
  }
  return result;
}
