import { isSignificantLineKey, type LineSet } from './line-set';

/** The commits that contain some of a commit's lines. */
export interface LineMatch {
  successors: LineSet[];
  /** The fraction of the commit's `key` lines that were found. */
  matchRatio: number;
}

export type LineKeyIndex = (lineKey: string) => LineSet[];

/** Greedy set cover: returns a small set of commits that contains as many of `lineKeys` as possible. */
function findGreedyCover(lineKeys: readonly string[], findContaining: LineKeyIndex): LineSet[] {
  const successors: LineSet[] = [];
  for (let remaining = lineKeys.filter((lineKey) => findContaining(lineKey).length > 0); remaining.length > 0;) {
    const counts = new Map<LineSet, number>();
    for (const commit of remaining.flatMap(findContaining)) counts.set(commit, (counts.get(commit) ?? 0) + 1);
    const [best] = [...counts].reduce((max, each) => (each[1] > max[1] ? each : max));
    successors.push(best);
    remaining = remaining.filter((lineKey) => !best.lineKeys.has(lineKey));
  }
  return successors;
}

/** Returns true if `whole` contains at least half of `part.key`. */
export function isMostlyFrom(part: LineSet, whole: LineSet): boolean {
  return part.key.length > 0 && 2 * part.key.filter((lineKey) => whole.lineKeys.has(lineKey)).length >= part.key.length;
}

/** Finds the commits that contain the lines of `original`. A missing line is ignored if `isExempt` accepts it. */
export function findLines(
  original: LineSet,
  findContaining: LineKeyIndex,
  isExempt: (lineKey: string) => boolean = () => false,
): LineMatch {
  const filterExpected = (lineKeys: readonly string[]): string[] =>
    lineKeys.filter((lineKey) => findContaining(lineKey).length > 0 || !isExempt(lineKey));
  const significant = [...original.lineKeys].filter(isSignificantLineKey);
  const key = [filterExpected(original.key), filterExpected(significant)].find(({ length }) => length > 0) ?? [];
  const successors = findGreedyCover(key, findContaining);
  // A commit that was split off may contain no line of `key`, for example if it only deletes lines.
  const rest = [...original.lineKeys].filter((lineKey) => !successors.some(({ lineKeys }) => lineKeys.has(lineKey)));
  const splitCommits = findGreedyCover(rest, (lineKey) =>
    findContaining(lineKey).filter((each) => isMostlyFrom(each, original)),
  );
  const found = key.filter((lineKey) => findContaining(lineKey).length > 0);
  return { successors: [...successors, ...splitCommits], matchRatio: found.length / Math.max(key.length, 1) };
}
