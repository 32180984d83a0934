import { createKeyIndex } from '../../../common/index-by';
import type { LineSet } from './line-set';

/** Maps each original commit to its successors. */
export type SuccessorMap = Map<LineSet, LineSet[]>;

export interface RewriteGroup {
  oldCommits: LineSet[];
  newCommits: LineSet[];
}

/** Returns the connected components of `edges`. Squashed or split commits can only be compared as a group. */
export function findConnectedGroups(edges: SuccessorMap): RewriteGroup[] {
  const getSources = createKeyIndex(edges.keys(), (original) =>
    (edges.get(original) ?? []).map(({ fingerprint }) => fingerprint.sha),
  );
  const seen = new Set<LineSet>();
  return [...edges.keys()].flatMap((start) => {
    if (seen.has(start)) return [];
    const [oldCommits, newCommits] = [new Set([start]), new Set<LineSet>()];
    for (const original of oldCommits) {
      seen.add(original);
      for (const successor of edges.get(original) ?? []) {
        if (!newCommits.has(successor))
          for (const source of getSources(successor.fingerprint.sha)) oldCommits.add(source);
        newCommits.add(successor);
      }
    }
    return { oldCommits: [...oldCommits], newCommits: [...newCommits] };
  });
}
