import { createKeyIndex } from '../../../common/index-by';
import { addSums } from '../../../git/history/legacy-patch-hash';
import { getCommitIdentity } from './fingerprint';
import type { LineSet } from './line-set';

/**
 * Maps each of `originals` that has a format 1 change sum to the candidate that makes the same change, alone or as a
 * squash of consecutive originals. `originals` are in log order, and `sums` holds the candidates' sums by SHA.
 */
export function matchBySum(
  originals: readonly LineSet[],
  candidates: readonly LineSet[],
  sums: ReadonlyMap<string, number>,
): Map<LineSet, LineSet> {
  const successors = new Map<LineSet, LineSet>();
  const unmatchedCandidates = new Set(candidates);
  const listUnmatched = (): LineSet[] => originals.filter((each) => each.fingerprint.sum && !successors.has(each));
  const findBySum = createKeyIndex(candidates, ({ fingerprint }) => [String(sums.get(fingerprint.sha))]);
  for (const requiresIdentity of [true, false]) {
    for (const original of listUnmatched()) {
      const successor = findBySum(String(original.fingerprint.sum)).find(
        (each) =>
          (!requiresIdentity || getCommitIdentity(each.fingerprint) === getCommitIdentity(original.fingerprint)) &&
          unmatchedCandidates.delete(each),
      );
      if (successor) successors.set(original, successor);
    }
  }
  for (const candidate of unmatchedCandidates) {
    const sum = sums.get(candidate.fingerprint.sha);
    for (const original of sum ? findRangeWithSum(sortForAutosquash(listUnmatched()), sum) : [])
      successors.set(original, candidate);
  }
  return successors;
}

/** Moves each `fixup!`, `squash!` or `amend!` commit behind its target, as `git rebase --autosquash` does. */
function sortForAutosquash(commits: readonly LineSet[]): LineSet[] {
  const indexBySubject = new Map(commits.map(({ fingerprint }, index) => [fingerprint.subject, index]));
  return commits
    .map((commit, index) => {
      const target = /^(?:(?:fixup|squash|amend)! )+(.*)/.exec(commit.fingerprint.subject)?.[1];
      return { commit, index: target === undefined ? index : (indexBySubject.get(target) ?? index) };
    })
    .sort((a, b) => a.index - b.index)
    .map(({ commit }) => commit);
}

/** Returns consecutive `commits` whose sums add up to `expectedSum`, or an empty array. */
function findRangeWithSum(commits: readonly LineSet[], expectedSum: number): LineSet[] {
  const startByPrefixSum = new Map([[0, 0]]);
  let prefixSum = 0;
  for (const [index, { fingerprint }] of commits.entries()) {
    prefixSum = addSums([prefixSum, fingerprint.sum ?? 0]);
    const start = startByPrefixSum.get(addSums([prefixSum, -expectedSum]));
    if (start !== undefined) return commits.slice(start, index + 1);
    if (!startByPrefixSum.has(prefixSum)) startByPrefixSum.set(prefixSum, index + 1);
  }
  return [];
}
