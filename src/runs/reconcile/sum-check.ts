import { ignoreExpectedErrors } from '../../common/errors';
import { createKeyIndex } from '../../common/index-by';
import type { Commit } from '../../git/history/commits';
import { addSums, readChangeSums } from '../../git/history/legacy-patch-hash';
import { readRenames } from './git-queries';
import type { History } from './logged';
import type { CommitFingerprint, RewriteMap } from './match/fingerprint';

/**
 * Clears `changed` in `rewrites` for each commit that has no stored patch and whose successors have its change sum. A
 * comparison of patches reports every such commit as changed, and version 0.2.0 stored that result. `originals` are by
 * logged name, and `present` holds the branch's commits by SHA.
 */
export async function clearDisprovedChanges(
  history: History,
  originals: ReadonlyMap<string, CommitFingerprint>,
  rewrites: RewriteMap,
  present: ReadonlyMap<string, Commit>,
): Promise<void> {
  const findSources = createKeyIndex(originals, ([name]) => rewrites.get(name)?.became ?? []);
  const candidates = [...originals].flatMap(([name, { patch }]) => {
    const rewrite = rewrites.get(name);
    if (patch || !rewrite?.changed || rewrite.loggedAgainAs || !rewrite.became?.every((sha) => present.has(sha)))
      return [];
    // Squashed commits share a successor, and only their total is comparable.
    const sources = new Map(
      rewrite.became.flatMap(findSources).map(([, fingerprint]) => [fingerprint.sha, fingerprint]),
    );
    if ([...sources.values()].some((fingerprint) => fingerprint.patch)) return [];
    // Format 1 stored no sum for an empty or oversized patch, so a missing sum counts as 0 on both sides.
    return {
      fate: rewrite,
      successors: rewrite.became,
      expectedSum: addSums([...sources.values()].map(({ sum }) => sum ?? 0)),
    };
  });
  if (candidates.length === 0) return;

  const shas = [...new Set(candidates.flatMap(({ successors }) => successors))];
  const reverseRenames = new Map([...(await readRenames(history))].map(([before, after]) => [after, before]));
  for (const originalPaths of [undefined, ...(reverseRenames.size > 0 ? [reverseRenames] : [])]) {
    const sums = await ignoreExpectedErrors(() => readChangeSums(history.checkout.root, shas, originalPaths));
    for (const { fate: rewrite, successors, expectedSum } of candidates)
      if (sums && addSums(successors.map((sha) => sums.get(sha) ?? 0)) === expectedSum) rewrite.changed = false;
  }
}
