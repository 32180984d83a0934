import { createKeyIndex } from '../../../common/index-by';
import { isTrivialLineHash } from '../../../git/history/patches';
import { getCommitIdentity } from './fingerprint';
import { getLineKeyPath, invertLineKeySign, isSignificantLineKey, type LineSet } from './line-set';
import { findLines, isMostlyFrom } from './lines';

// Fallback for a commit whose lines are in no candidate: follows its intermediate versions.

export interface LineageContext {
  /** Commits that were previously on the branch. */
  former: readonly LineSet[];
  /** Maps a SHA to the commits that amended it. */
  amends: ReadonlyMap<string, readonly string[]>;
  /** The SHAs of commits that were created as new, and so are not rewrites. */
  started: ReadonlySet<string>;
  /** The logged commits to find successors for. */
  targets: readonly LineSet[];
  /** For a commit whose lines were matched, the SHAs of the matched forms that have its author, time and subject. */
  getSameIdentitySources: (commit: LineSet) => string[];
}

/** Returns a function that finds the successors of `original`. `lastVersions` are its last known successors. */
export function createLineageFinder(
  candidates: readonly LineSet[],
  { former, amends, started, targets, getSameIdentitySources }: LineageContext,
): (original: LineSet, lastVersions: readonly LineSet[]) => LineSet[] {
  const all = [...candidates, ...former];
  const bySha = createKeyIndex(all, ({ fingerprint }) => [fingerprint.sha]);
  const byIdentity = createKeyIndex(all, ({ fingerprint }) => [getCommitIdentity(fingerprint)]);
  const findFormerWithLine = createKeyIndex(former, ({ lineKeys }) => lineKeys);
  const findTargetsWithLine = createKeyIndex(targets, ({ lineKeys }) => lineKeys);
  const findContaining = createKeyIndex(candidates, ({ lineKeys }) => lineKeys);
  const candidateSet = new Set(candidates);

  return (original, lastVersions) => {
    const sharesFile = ({ paths }: LineSet): boolean =>
      original.paths.size === 0 || [...original.paths].some((path) => paths.has(path));
    const getAmendedVersions = ({ fingerprint }: LineSet): LineSet[] =>
      (amends.get(fingerprint.sha) ?? []).flatMap(bySha);
    const findFormerWithMostLines = (lineKeys: readonly string[]): LineSet[] =>
      [...new Set(lineKeys.flatMap(findFormerWithLine))].filter(
        (each) => 2 * lineKeys.filter((lineKey) => each.lineKeys.has(lineKey)).length >= lineKeys.length,
      );
    // Deleting a line reverts it. Only replacing or moving the line continues the commit's work.
    const removed = [...original.lineKeys].filter(
      (lineKey) => lineKey.startsWith('-') && isSignificantLineKey(lineKey),
    );
    const isContinuation = (continuation: LineSet): boolean =>
      !removed.some((lineKey) => continuation.lineKeys.has(invertLineKeySign(lineKey))) &&
      continuation.files.some(({ path, added }) =>
        added.some(
          (hash) =>
            !isTrivialLineHash(hash) &&
            (original.paths.has(path) || original.key.some((lineKey) => lineKey.startsWith(`+${hash} `))),
        ),
      );

    // Author, timestamp and subject are not unique: scripts make several commits per second. Reject a candidate with
    // the same identity if its lines match a different commit.
    const findSameIdentity = ({ fingerprint }: LineSet): LineSet[] => {
      const identity = getCommitIdentity(fingerprint);
      const isUnrelated = (other: LineSet): boolean =>
        other !== original &&
        !isMostlyFrom(original, other) &&
        (started.has(other.fingerprint.sha) ||
          targets.includes(other) ||
          getCommitIdentity(other.fingerprint) !== identity);
      const isUnexplained = (lineKey: string): boolean =>
        ![...findFormerWithLine(lineKey), ...findTargetsWithLine(lineKey)].some(isUnrelated);
      return byIdentity(identity).filter((each) => {
        const keysInSameFiles = each.key.filter((lineKey) => original.paths.has(getLineKeyPath(lineKey)));
        const isOthersVersion =
          getSameIdentitySources(each).length > 0 && !getSameIdentitySources(each).includes(fingerprint.sha);
        return (
          !started.has(each.fingerprint.sha) &&
          !isOthersVersion &&
          (keysInSameFiles.length === 0 || keysInSameFiles.some(isUnexplained))
        );
      });
    };

    // An amend of the commit itself may replace all of its lines.
    const directVersions = new Set([original, ...lastVersions.filter((version) => !sharesFile(version))]);
    for (const version of directVersions)
      for (const next of [...getAmendedVersions(version), ...(version === original ? [] : findSameIdentity(version))])
        directVersions.add(next);
    const continuations = findFormerWithMostLines(
      original.key.filter((lineKey) => lineKey.startsWith('+')).map(invertLineKeySign),
    ).filter(isContinuation);
    const versions = new Set([
      ...directVersions,
      ...lastVersions,
      ...findFormerWithMostLines(original.key),
      ...continuations,
    ]);
    for (const version of versions)
      for (const next of [...getAmendedVersions(version), ...findSameIdentity(version)])
        if (sharesFile(next)) versions.add(next);

    const reached = [...versions].filter(
      (version) => candidateSet.has(version) && (directVersions.has(version) || sharesFile(version)),
    );
    if (reached.length > 0) return reached.slice(0, 1);
    // If a version no longer has the commit's lines, search for the lines that replaced them.
    for (const version of [...versions].filter((each) => !isMostlyFrom(original, each))) {
      const keysInSameFiles = version.key.filter((lineKey) => original.paths.has(getLineKeyPath(lineKey)));
      const key = keysInSameFiles.length > 0 ? keysInSameFiles : version.key;
      const { successors, matchRatio } = findLines({ ...version, key, lineKeys: new Set(key) }, findContaining);
      if (matchRatio >= 0.5) return successors;
    }
    return [];
  };
}

/**
 * For files too large to compare by line: returns the `oldCommits` whose blob changes form a chain from the old blob of
 * a file in `successor` to its new blob.
 */
export function findBlobChainSources(successor: LineSet, oldCommits: readonly LineSet[]): Set<LineSet> {
  const steps = oldCommits.flatMap((lineSet) => lineSet.files.map((file) => ({ shape: lineSet, file })));
  const findStepsEndingAt = createKeyIndex(steps, ({ file }) => [`${file.after} ${file.path}`]);
  const found = new Set<LineSet>();
  for (const { path, before, after, opaque } of successor.files) {
    const chain = new Set<(typeof steps)[number]>();
    let blob = after;
    for (
      let step;
      blob !== before && (step = findStepsEndingAt(`${blob} ${path}`).find((each) => !chain.has(each)));
      blob = step.file.before
    )
      chain.add(step);
    if (blob === before && (opaque || [...chain].some(({ file }) => file.opaque)))
      for (const { shape: lineSet } of chain) found.add(lineSet);
  }
  return found;
}
