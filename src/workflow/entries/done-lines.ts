import { BinnacleError } from '../../common/errors';
import type { DraftDoneLine, DraftSections } from '../../format/draft/sections';
import { getDocumentMessages } from '../../format/messages';
import type { Subtask } from '../../format/model';
import { isCovered } from '../../format/parse/codes';
import {
  extractCommitRanges,
  extractShas,
  findShaPositions,
  isLikelySha,
  splitCommitRange,
} from '../../format/parse/references';
import { findSubtasks, isDone } from '../../format/progress';
import { readStoredDoneLine } from '../../format/stored/sections';
import { resolveCommits, type Commit } from '../../git/history/commits';
import type { LoadedRun } from '../../runs/load/loaded-run';
import { formatCommitLines } from '../../runs/model/progress/commit-lines';
import { findUnloggedLinks } from '../../runs/model/progress/commit-links';
import type { Run } from '../../runs/model/run';
import { createShaPrefixFinder } from '../../runs/reconcile/logged';
import { listCommitsInRange } from '../../runs/reconcile/ranges';
import { getCommitsToLog } from '../../runs/reconcile/result';
import { isUntouchedTemplateLine } from './done-state';

type DraftCommitSections = Pick<DraftSections, 'done' | 'references'>;

/**
 * Returns the Done section of a new entry: the lines of `draft`, then each unlogged commit that they omit. The stored
 * reader finds in it exactly the subtasks in `done`, and those that were done before.
 */
export function buildDoneLines(
  run: Run,
  done: readonly Subtask[] = [],
  draft: DraftCommitSections = { done: [], references: [] },
): string[] {
  const { binnacle, git } = run;
  const doneCodes = new Set(done.map(({ code }) => code));
  const isComplete = (codes: readonly string[]): boolean =>
    findSubtasks(binnacle, codes).every(({ code }) => doneCodes.has(code) || isDone(binnacle, code));
  const drafted = draft.done.filter((line) => !isUntouchedTemplateLine(binnacle, line));
  const listedShas = findListedShas(run, { ...draft, done: drafted });
  const links = findUnloggedLinks(run).filter(({ commit }) => !listedShas.has(commit.sha));

  const draftLines = drafted.map((line) => {
    const lineCodes = new Set(line.codes);
    const commits = links
      .filter(({ codes }) => [...codes].some((code) => isCovered(code, lineCodes)))
      .map(({ commit }) => commit);
    for (const { sha } of commits) listedShas.add(sha);
    // A line with no code in front, such as a table, is not done while a subtask that it mentions is open.
    const codes =
      line.codes.length > 0 || line.checkbox ? line.codes : (line.text.match(/\b[A-Z]{1,4}\d+(?:\.\d+)*\b/g) ?? []);
    return markDoneLine(
      appendCommits(line, commits),
      line.checkbox !== 'unchecked' && isComplete(codes),
      line.checkbox,
    );
  });
  const unlisted = getCommitsToLog(git).filter(({ sha }) => !listedShas.has(sha));
  const commitLines = formatCommitLines(run, unlisted).map((text) =>
    markDoneLine(text, isComplete(readStoredDoneLine({ text, line: 0 }).about)),
  );

  const lines = [...draftLines, ...commitLines];
  const claimedCodes = new Set(lines.flatMap((text) => readStoredDoneLine({ text, line: 0 }).codes));
  const unclaimed = [...doneCodes].filter((code) => !isCovered(code, claimedCodes));
  const declared =
    unclaimed.length > 0 ? [`${unclaimed.join(', ')}: ${getDocumentMessages(binnacle).declaredDone}`] : [];
  return [...lines, ...declared].map(createIdExtender(run));
}

/**
 * Prefixes an unfinished line with `[ ]` or `[-]`. A finished line gets `[x]` only if the stored reader would otherwise
 * misread it, or to keep leading emphasis unescaped.
 */
function markDoneLine(text: string, isLineDone: boolean, checkbox?: DraftDoneLine['checkbox']): string {
  if (!isLineDone) return `[${checkbox === 'unchecked' ? ' ' : '-'}] ${text}`;
  const stored = readStoredDoneLine({ text, line: 0 });
  return stored.isDone && stored.text === text && !/^[*_]/.test(text) ? text : `[x] ${text}`;
}

/** Returns the full ids of the run's commits that `draft` names, directly or in a range. */
function findListedShas({ git }: Run, { done, references }: DraftCommitSections): Set<string> {
  if (done.length + references.length === 0) return new Set();
  const findCommit = createShaPrefixFinder(git.commits);
  const commitsBySha = new Map(git.commits.map((commit) => [commit.sha, commit]));
  const inRanges = done
    .flatMap(({ text }) => extractCommitRanges(text))
    .flatMap((range) => {
      const [first, last] = (splitCommitRange(range) ?? []).map(findCommit);
      return first && last ? listCommitsInRange(commitsBySha, first, last) : [];
    });
  const referencedCommits = [...done, ...references]
    .flatMap(({ text }) => extractShas(text))
    .flatMap((name) => findCommit(name) ?? []);
  return new Set([...referencedCommits, ...inRanges].map(({ sha }) => sha));
}

function appendCommits({ text, claims }: DraftDoneLine, commits: readonly Commit[]): string {
  if (commits.length === 0) return text;
  const shortIds = commits.map(({ short }) => short).join(', ');
  if (claims.length > 0 && /[\da-f]$/.test(text)) return `${text}, ${shortIds}`;
  // The last line may close a code fence.
  return `${text}${text.includes('\n') ? '\n' : ' '}— ${shortIds}`;
}

/**
 * Returns a function that lengthens each id of the run's commits in a text until it has a letter and a digit. A clone
 * without the commit would otherwise read `1234567` as a number, and not report it as missing.
 */
export function createIdExtender({ git }: Run): (text: string) => string {
  return (text) =>
    findShaPositions(text).reduceRight((result, { sha: name, start, end }) => {
      const sha = isLikelySha(name) ? undefined : git.commits.find((commit) => commit.sha.startsWith(name))?.sha;
      if (sha === undefined) return result;
      let length = name.length;
      while (length < sha.length && !isLikelySha(sha.slice(0, length))) length++;
      return result.slice(0, start) + sha.slice(0, length) + result.slice(end);
    }, text);
}

/** Throws if `done` claims a nonexistent commit. Entries are immutable, so it would always be reported as missing. */
export async function assertClaimedCommitsExist(
  { checkout, git, digest: parseCache }: LoadedRun,
  { done }: DraftSections,
): Promise<void> {
  // Skip the check if git's history is unavailable or incomplete, as in a shallow clone.
  if (!checkout || git.state !== 'ok') return;
  const findCommit = createShaPrefixFinder(git.commits);
  const findLoggedCommit = createShaPrefixFinder(parseCache?.logged.map(({ name }) => ({ sha: name })) ?? []);
  const unknown = done.flatMap(({ claims, line }) =>
    claims
      .filter((name) => isLikelySha(name) && !findCommit(name) && !findLoggedCommit(name))
      .map((name) => ({ name, line })),
  );
  const existing = await resolveCommits(
    checkout.root,
    unknown.map(({ name }) => name),
  );
  const invalidClaim = unknown.find(({ name }) => !existing.has(name));
  if (!invalidClaim) return;
  throw new BinnacleError(
    'invalid-draft',
    `Line ${invalidClaim.line} of the draft claims ${invalidClaim.name}, which is no commit of this repo. Correct it, or leave it out: the session’s commits are added for you. Another repo’s commit goes in brackets.`,
    { line: invalidClaim.line },
  );
}
