import { ignoreExpectedErrors } from '../../common/errors';
import type { Commit } from '../../git/history/commits';
import { readChangeSums } from '../../git/history/legacy-patch-hash';
import { readExtendedEvidence, type ReconcileState } from './git-queries';
import type { History, LoggedRef } from './logged';
import type { CommitFingerprint } from './match/fingerprint';
import { subtractSharedLines } from './match/line-set';
import { matchCommits, type Evidence, type Match, type MissingCommit } from './match/match';

/**
 * Matches `unresolved` with `candidates`, and returns the matches by logged name. Queries git for more evidence only if
 * a match is missing or inexact. `present` holds the branch's commits, and is extended with the base commits that may
 * contain the run's work.
 */
export async function findSuccessors(
  history: History,
  unresolved: readonly LoggedRef[],
  originals: ReadonlyMap<string, CommitFingerprint>,
  candidates: readonly Commit[],
  present: Map<string, Commit>,
  { prints: fingerprints, fates: rewrites, reader }: ReconcileState,
): Promise<Map<string, Match>> {
  const findFingerprints = (shas: readonly string[] = []): CommitFingerprint[] =>
    shas.flatMap((sha) => fingerprints.find(sha) ?? []);
  const requested = unresolved.flatMap(({ name, claimed }) => {
    const rewrite = rewrites.get(name) ?? {};
    const versions = findFingerprints(rewrite.became);
    // For a commit that was pruned before it was fingerprinted, only its successors are known.
    const fingerprint =
      [originals.get(name), ...versions].find((each) => each?.patch) ?? originals.get(name) ?? versions[0];
    const isRequired = !rewrite.dropped && (claimed || fingerprints.find(name) !== undefined);
    return fingerprint
      ? {
          name,
          fate: rewrite,
          matters: isRequired,
          whole: { print: fingerprint, forms: versions, held: rewrite.held ?? 1 },
        }
      : [];
  });
  if (requested.length === 0) return new Map();

  // Work that is logged twice must be counted once, under the commit that logged it again.
  const searchTargets = requested.flatMap(({ fate: rewrite, whole: target }): MissingCommit | [] => {
    if (!rewrite.loggedAgainAs) return target;
    const fingerprint = subtractSharedLines(target.print, findFingerprints(rewrite.loggedAgainAs));
    return target.held > 0 && fingerprint.patch?.files.length ? { ...target, print: fingerprint } : [];
  });
  const deduplicateBySha = (targets: readonly MissingCommit[]): MissingCommit[] => [
    ...new Map(targets.map((each) => [each.print.sha, each])).values(),
  ];
  let evidence: Evidence = {
    sought: deduplicateBySha(searchTargets),
    candidates: await reader.readFingerprints(candidates.toReversed()),
  };
  const needsSums = searchTargets.some(({ print: fingerprint }) => fingerprint.sum);
  const matchCandidates = async (): Promise<Map<string, Match>> => {
    const shas = evidence.candidates.map(({ sha }) => sha);
    const sums = needsSums ? await ignoreExpectedErrors(() => readChangeSums(history.checkout.root, shas)) : undefined;
    return matchCommits({ ...evidence, sums });
  };
  let matches = await matchCandidates();

  const isUncertain = requested.some(
    ({ matters: isRequired, whole: target }) => isRequired && matches.get(target.print.sha)?.changed !== false,
  );
  if (isUncertain) {
    const { baseCommits, ...extendedEvidence } = await readExtendedEvidence(
      history,
      requested.map(({ whole: target }) => target.print),
      reader,
    );
    const addedCommits = baseCommits.filter((commit) => !present.has(commit.sha));
    for (const commit of addedCommits) present.set(commit.sha, commit);
    evidence = {
      ...evidence,
      ...extendedEvidence,
      candidates: [...evidence.candidates, ...(await reader.readFingerprints(addedCommits.toReversed()))],
    };
    matches = await matchCandidates();
  }

  const loggedTwice = requested.filter(({ fate: rewrite }) => rewrite.loggedAgainAs);
  const knownSuccessors = loggedTwice
    .flatMap(({ fate: rewrite }) => [...(rewrite.became ?? []), ...(rewrite.loggedAgainAs ?? [])])
    .flatMap((sha) => present.get(sha) ?? []);
  const allCandidates = [...new Set([...evidence.candidates, ...(await reader.readFingerprints(knownSuccessors))])];
  return new Map(
    requested.flatMap(({ name, fate: rewrite, whole: target }) => {
      const match = matches.get(target.print.sha);
      const usedSubstitute = target.print !== originals.get(name);
      if (!rewrite.loggedAgainAs)
        return match
          ? [[name, { ...match, changed: match.changed || (usedSubstitute && rewrite.changed === true) }] as const]
          : [];
      const located = matchCommits({ ...evidence, sought: [target], candidates: allCandidates }).get(target.print.sha);
      const successorShas = [...new Set([...(located?.became ?? []), ...(match?.became ?? [])])];
      const combinedMatch: Match = {
        became: successorShas,
        changed: true,
        extended: match?.extended ?? [],
        held: located?.held ?? 0,
      };
      return successorShas.length > 0 ? [[name, combinedMatch] as const] : [];
    }),
  );
}
