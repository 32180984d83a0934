import { createKeyIndex } from '../../../common/index-by';
import { filterWithNewWork, hasDifferentNetChange } from './difference';
import { getCommitIdentity, type CommitFingerprint, type RewriteRecord } from './fingerprint';
import { findConnectedGroups, type SuccessorMap } from './groups';
import {
  createLineSet,
  getLineKeyPath,
  invertLineKeySign,
  isCoincidentalMatch,
  isSignificantLineKey,
  type LineSet,
} from './line-set';
import { createLineageFinder, findBlobChainSources, type LineageContext } from './lineage';
import { findLines, isMostlyFrom } from './lines';
import { matchBySum } from './sum-match';

// Finds the successors of logged commits that are no longer on the branch. Pure: its only input is `Evidence`.

export interface MissingCommit {
  print: CommitFingerprint;
  /** Its last known successors. `held` is the fraction of its lines that they contained. */
  forms: readonly CommitFingerprint[];
  held: number;
}

export interface Evidence {
  sought: readonly MissingCommit[];
  /** Oldest first. */
  candidates: readonly CommitFingerprint[];
  /** Commits that were previously on the branch, logged or not. */
  former?: readonly CommitFingerprint[];
  amends?: ReadonlyMap<string, readonly string[]>;
  started?: ReadonlySet<string>;
  renames?: ReadonlyMap<string, string>;
  /** The keys of added lines that their files already contained before the run. */
  boilerplate?: ReadonlySet<string>;
  /** The candidates' change sums, by SHA. Required only if a fingerprint in `sought` has a sum and no patch. */
  sums?: ReadonlyMap<string, number> | undefined;
}

export type Match = { [Key in 'became' | 'changed' | 'extended' | 'held']: NonNullable<RewriteRecord[Key]> };

/** Returns the matches by original SHA. Uses the most reliable evidence first. Commit order is not evidence. */
export function matchCommits(evidence: Evidence): Map<string, Match> {
  const matcher = new CommitMatcher(evidence);
  matcher.matchSamePatch();
  matcher.matchSameSum();
  matcher.matchSameLines();
  matcher.matchByLineage();
  matcher.matchConflictResolutions();
  matcher.matchNetEmptyCommits();
  return matcher.getMatches();
}

class CommitMatcher {
  private readonly targets: Map<LineSet, MissingCommit>;
  /** The candidates that have not been matched exactly, by patch or by change sum. */
  private readonly availableCandidates: Set<LineSet>;
  private readonly edges: SuccessorMap = new Map();
  /** Matches with too few lines to be accepted without other evidence. */
  private readonly partialMatches: SuccessorMap = new Map();
  private readonly matchRatios = new Map<LineSet, number>();
  /** Maps each commit whose lines were all reverted to the logged commits that reverted them. */
  private readonly revertedBy: SuccessorMap = new Map();
  /** Commits whose successor has exactly their change sum. */
  private readonly matchedBySum = new Set<LineSet>();

  constructor(private readonly evidence: Evidence) {
    this.targets = new Map(evidence.sought.map((each) => [this.toLineSet(each.print), each]));
    this.availableCandidates = new Set(evidence.candidates.map((fingerprint) => this.toLineSet(fingerprint)));
  }

  private toLineSet(fingerprint: CommitFingerprint): LineSet {
    return createLineSet(fingerprint, this.evidence.renames, this.evidence.boilerplate);
  }

  private get unmatched(): LineSet[] {
    return [...this.targets.keys()].filter((original) => !this.edges.has(original));
  }

  /** Matches identical patches, as after a rebase or a reword. */
  matchSamePatch(): void {
    const getPatchKey = ({ fingerprint, paths }: LineSet): string =>
      `${fingerprint.patch?.checksum ?? fingerprint.sha} ${[...paths].sort().join()}`;
    const getPatchAndIdentityKey = (each: LineSet): string =>
      `${getPatchKey(each)} ${getCommitIdentity(each.fingerprint)}`;
    const getNonEmptyPatchKey = (each: LineSet): string =>
      each.paths.size > 0 ? getPatchKey(each) : each.fingerprint.sha;
    for (const getKey of [getPatchAndIdentityKey, getNonEmptyPatchKey]) {
      const findByKey = createKeyIndex(this.availableCandidates, (each) => [getKey(each)]);
      for (const original of this.unmatched) {
        const successor = findByKey(getKey(original)).find(
          (each) => !isCoincidentalMatch(original, each) && this.availableCandidates.delete(each),
        );
        if (successor) this.edges.set(original, [successor]);
      }
    }
  }

  /** Matches the commits that were pruned while only their format 1 change sum was stored. */
  matchSameSum(): void {
    const { sums } = this.evidence;
    if (!sums) return;
    for (const [original, successor] of matchBySum(this.unmatched, [...this.availableCandidates], sums)) {
      this.edges.set(original, [successor]);
      this.matchedBySum.add(original);
      this.availableCandidates.delete(successor);
    }
  }

  /** Matches by lines, as after a squash, split or amend. A squash omits lines that are added and then removed. */
  matchSameLines(): void {
    const { unmatched } = this;
    const findContaining = createKeyIndex(this.availableCandidates, ({ lineKeys }) => lineKeys);
    const findUnmatchedWithLine = createKeyIndex(unmatched, ({ lineKeys }) => lineKeys);
    for (const original of unmatched) {
      const findReverting = (lineKey: string): LineSet[] =>
        findContaining(invertLineKeySign(lineKey)).length > 0
          ? []
          : findUnmatchedWithLine(invertLineKeySign(lineKey)).filter((other) => other !== original);
      const findRelatedContaining = (lineKey: string): LineSet[] =>
        findContaining(lineKey).filter((each) => !isCoincidentalMatch(original, each));
      const { successors, matchRatio } = findLines(
        original,
        findRelatedContaining,
        (lineKey) => findReverting(lineKey).length > 0,
      );
      const isEnough =
        2 * matchRatio >= (this.targets.get(original)?.held ?? 1) ||
        successors.some((each) => isMostlyFrom(each, original));
      this.matchRatios.set(original, matchRatio);
      (matchRatio > 0 && isEnough ? this.edges : this.partialMatches).set(original, successors);
      if (original.key.length > 0 && original.key.every((lineKey) => findReverting(lineKey).length > 0))
        this.revertedBy.set(original, [...new Set(original.key.flatMap(findReverting))]);
    }
    this.propagateThroughReverts();
  }

  /** Excludes the candidates whose changes are already fully matched by other commits. */
  matchByLineage(): void {
    const { unmatched, edges, evidence } = this;
    if (unmatched.length === 0) return;
    const explained = new Set(
      findConnectedGroups(edges).flatMap(({ oldCommits, newCommits }) =>
        hasDifferentNetChange(oldCommits, newCommits) ? [] : newCommits,
      ),
    );
    const unexplained = [...this.availableCandidates].filter((each) => !explained.has(each));
    const targets = [...this.targets.keys()];
    const former = (evidence.former ?? []).map((fingerprint) => this.toLineSet(fingerprint));
    const { amends = new Map<string, string[]>(), started = new Set<string>() } = evidence;
    const findByLineage = createLineageFinder(unexplained, {
      former,
      amends,
      started,
      targets,
      getSameIdentitySources: this.createIdentitySourceFinder(),
    });
    const hasOpaque = [...unexplained, ...targets].some(({ files }) => files.some(({ opaque }) => opaque));
    const chains = hasOpaque
      ? unexplained.map((successor) => ({
          made: successor,
          olds: findBlobChainSources(successor, [...targets, ...former]),
        }))
      : [];
    for (const original of unmatched) {
      const chained = chains
        .filter(({ olds: oldCommits }) => oldCommits.has(original))
        .map(({ made: successor }) => successor);
      const versions = (this.targets.get(original)?.forms ?? []).map((fingerprint) => this.toLineSet(fingerprint));
      const successors = chained.length > 0 ? chained : findByLineage(original, versions);
      if (successors.length > 0)
        edges.set(original, [...new Set([...successors, ...(this.partialMatches.get(original) ?? [])])]);
    }
    this.propagateThroughReverts();
  }

  /**
   * Matches a conflict resolution: the base and the commit replaced the same line, and a squash of the run replaces the
   * base's version of it.
   */
  matchConflictResolutions(): void {
    const { unmatched, edges } = this;
    if (unmatched.length === 0) return;
    const successors = new Set([...edges.values()].flat());
    const findContaining = createKeyIndex(this.availableCandidates, ({ lineKeys }) => lineKeys);
    const logged = new Set([...this.targets.keys()].flatMap(({ lineKeys }) => [...lineKeys]));
    const getFileLineKeys = ({ lineKeys }: LineSet, sign: string, path: string): string[] =>
      [...lineKeys].filter(
        (lineKey) => lineKey.startsWith(sign) && isSignificantLineKey(lineKey) && getLineKeyPath(lineKey) === path,
      );
    const findResolutions = (replaced: string): LineSet[] =>
      findContaining(replaced)
        .filter((conflicting) => !successors.has(conflicting))
        .flatMap((conflicting) => getFileLineKeys(conflicting, '+', getLineKeyPath(replaced)).map(invertLineKeySign))
        .filter((lineKey) => !logged.has(lineKey))
        .flatMap(findContaining)
        .filter(
          (each) =>
            successors.has(each) &&
            getFileLineKeys(each, '+', getLineKeyPath(replaced)).some((lineKey) => !logged.has(lineKey)),
        );
    for (const original of unmatched) {
      const [resolution] = [...original.paths]
        .flatMap((path) => getFileLineKeys(original, '-', path))
        .flatMap(findResolutions);
      if (resolution) edges.set(original, [resolution]);
    }
  }

  /** Assigns empty commits and reverted pairs, which add no lines to a squash, to the last matched successor. */
  matchNetEmptyCommits(): void {
    const squashTarget = [...this.edges.values()].at(-1)?.slice(0, 1);
    const netEmpty = this.unmatched.filter(
      (original) => this.revertedBy.has(original) || original.fingerprint.patch?.files.length === 0,
    );
    if (squashTarget) for (const original of netEmpty) this.edges.set(original, squashTarget);
  }

  getMatches(): Map<string, Match> {
    const toShas = (lineSets: readonly LineSet[]): string[] => lineSets.map(({ fingerprint }) => fingerprint.sha);
    const matches = new Map<string, Match>();
    for (const { oldCommits, newCommits } of findConnectedGroups(this.edges)) {
      const changed =
        !oldCommits.some((original) => this.matchedBySum.has(original)) &&
        hasDifferentNetChange(oldCommits, newCommits);
      const extendedCommits = new Set(changed ? filterWithNewWork(oldCommits, newCommits) : []);
      for (const original of oldCommits) {
        const successors = this.edges.get(original) ?? [];
        const extended = toShas(successors.filter((each) => extendedCommits.has(each)));
        matches.set(original.fingerprint.sha, {
          became: toShas(successors),
          changed,
          extended,
          held: this.matchRatios.get(original) ?? 1,
        });
      }
    }
    return matches;
  }

  /** A commit whose lines were all replaced gets the successors of the commits that replaced them. */
  private propagateThroughReverts(): void {
    for (let before = -1; before !== this.edges.size;) {
      before = this.edges.size;
      for (const [original, findReverting] of this.revertedBy) {
        const successors = findReverting.flatMap((other) => this.edges.get(other) ?? []);
        if (!this.edges.has(original) && successors.length > 0) this.edges.set(original, [...new Set(successors)]);
      }
    }
  }

  private createIdentitySourceFinder(): LineageContext['getSameIdentitySources'] {
    const getSources = createKeyIndex(this.edges.keys(), (original) =>
      (this.edges.get(original) ?? []).map(({ fingerprint }) => fingerprint.sha),
    );
    return ({ fingerprint }) =>
      getSources(fingerprint.sha)
        .flatMap((original) => [original.fingerprint, ...(this.targets.get(original)?.forms ?? [])])
        .flatMap((version) => (getCommitIdentity(version) === getCommitIdentity(fingerprint) ? version.sha : []));
  }
}
