import { createKeyIndex } from '../../../common/index-by';
import type { Binnacle, DoneItem, Entry } from '../../../format/model';
import { getBlockCode, isCovered } from '../../../format/parse/codes';
import { extractCommitRanges, extractShas } from '../../../format/parse/references';
import { findSubtasks, isDone } from '../../../format/progress';
import { createShaPrefixFinder } from '../../reconcile/logged';
import type { RevertedCommit } from '../../reconcile/match/reverts';
import { resolveLoggedCommits, type GitFindings } from '../../reconcile/result';
import type { Run } from '../run';
import { filterEntries, findEntriesWithLostCommits } from './entry-filter';
import { findUnplannedReverts } from './unplanned-reverts';

/** Work that the log marks as done, although its commits were since dropped or reverted. */
export interface LostWork {
  /** The codes of those subtasks, in plan order. */
  codes: ReadonlySet<string>;
  /** The line numbers of the Done lines whose work is lost. */
  lines: ReadonlySet<number>;
  /** Those of `lines` that log commits which were still on the branch when their session ended. */
  commitLines: ReadonlySet<number>;
}

/** A commit id on a Done line. `shas` are its current commits on the branch, and are empty if it was dropped. */
interface LoggedCommit {
  line: DoneItem;
  shas: string[];
  /** It was dropped or reverted, or it is the revert of a commit of its own session. */
  isLost: boolean;
  /** It is a revert or a reverted commit, and its session logs both. */
  isCancelled: boolean;
}

/** One session's entries, recoveries included, oldest first. */
interface SessionLog {
  id: string;
  entries: Entry[];
}

interface RevertIndex {
  droppedNames: ReadonlySet<string>;
  /** Finds a reverted commit or a pure revert by its abbreviation. */
  findCommit: (name: string) => { sha: string } | undefined;
  /** Returns the commits that revert `sha`. */
  getReverts: (sha: string) => string[];
  /** Returns the commits that `sha` reverts, if it changes nothing else. */
  getTargets: (sha: string) => string[];
}

const noLostWork: LostWork = { codes: new Set(), lines: new Set(), commitLines: new Set() };
const results = new WeakMap<GitFindings, WeakMap<Binnacle, LostWork>>();

/** A subtask is lost if every session that marked it as done has lost all the commits that hold its work. */
export function findLostWork({ binnacle, git, recordedLostWork: recorded }: Run): LostWork {
  if (recorded)
    return {
      codes: new Set(recorded.codes),
      lines: new Set(recorded.lines),
      commitLines: new Set(recorded.commitLines),
    };
  if (git.dropped.length + git.reverted.length === 0) return noLostWork;
  const byDocument = results.get(git) ?? new WeakMap<Binnacle, LostWork>();
  const result = byDocument.get(binnacle) ?? computeLostWork(binnacle, git);
  results.set(git, byDocument.set(binnacle, result));
  return result;
}

/** Returns true if the log marks the subtask as done, and the branch still has its work. */
export function isDoneOnBranch(run: Run, code: string): boolean {
  return isDone(run.binnacle, code) && !findLostWork(run).codes.has(code);
}

function computeLostWork(binnacle: Binnacle, git: GitFindings): LostWork {
  const index = indexReverts(git.dropped, findUnplannedReverts({ binnacle, git }));
  const sessions = groupBySession(binnacle.entries);
  const selectSessions = (entries: readonly Entry[]): SessionLog[] => {
    const selected = new Set(entries);
    return sessions.filter((session) => session.entries.some((entry) => selected.has(entry)));
  };
  const commitsBySession = new Map<SessionLog, LoggedCommit[]>();
  const getCommits = (session: SessionLog): LoggedCommit[] => {
    const commits = commitsBySession.get(session) ?? findLoggedCommits(session, git, index);
    commitsBySession.set(session, commits);
    return commits;
  };
  const affected = selectSessions(findEntriesWithLostCommits(binnacle, git)).filter((session) =>
    getCommits(session).some(({ isLost }) => isLost),
  );
  if (affected.length === 0) return noLostWork;
  const isAllLost = (work: readonly LoggedCommit[]): boolean => work.length > 0 && work.every(({ isLost }) => isLost);

  const lines = affected.flatMap((session) =>
    listDoneLines(session).filter((line) => {
      const ownCommits = getCommits(session).filter((commit) => commit.line === line);
      return isAllLost(ownCommits.length > 0 ? ownCommits : selectWork(getCommits(session), undefined));
    }),
  );

  const candidateCodes = affected.flatMap((session) => [
    ...listDoneLines(session).flatMap(({ codes }) => codes),
    ...(binnacle.sessions.find(({ id }) => id === session.id)?.blocks ?? []),
  ]);
  // A line names a block by its code, or within a range such as `A–C`.
  const blockPattern = new RegExp(
    `\\b(?:${[...new Set(candidateCodes.map(getBlockCode))].join('|')}|[A-Z][-–—.]+[A-Z])\\d*\\b`,
    'i',
  );
  const getClaimingSessions = createKeyIndex(
    selectSessions(filterEntries(binnacle, blockPattern)),
    (session) => new Set(listDoneLines(session).flatMap(({ codes }) => codes.map(getBlockCode))),
  );
  const isSubtaskLost = (code: string): boolean => {
    const claiming = getClaimingSessions(getBlockCode(code)).filter((session) =>
      listDoneLines(session).some(({ codes }) => isCovered(code, new Set(codes))),
    );
    // A subtask without a Done line is marked done by the checkbox of the last session that contains its block.
    const tickedId = binnacle.sessions.findLast(({ blocks }) => blocks.includes(getBlockCode(code)))?.id;
    const claims = (claiming.length > 0 ? claiming : sessions.filter(({ id }) => id === tickedId)).map((session) =>
      selectWork(getCommits(session), code),
    );
    // A revert of the subtask's own commits does not count as its work, regardless of the subject.
    const ownShas = new Set(claims.flat().flatMap(({ shas }) => shas));
    const isLost = (commit: LoggedCommit): boolean =>
      commit.isLost || commit.shas.every((sha) => index.getTargets(sha).some((target) => ownShas.has(target)));
    return claims.length > 0 && claims.every((work) => work.length > 0 && work.every(isLost));
  };
  const codes = findSubtasks(binnacle, candidateCodes)
    .map(({ code }) => code)
    .filter((code) => isDone(binnacle, code) && isSubtaskLost(code));
  const lostLines = new Set(lines.map(({ line }) => line));
  const commitLines = affected
    .flatMap(getCommits)
    .filter(({ line, isCancelled }) => !isCancelled && lostLines.has(line.line))
    .map(({ line }) => line.line);
  return { codes: new Set(codes), lines: lostLines, commitLines: new Set(commitLines) };
}

/**
 * Returns those of a session's `commits` that contain the work of subtask `code`: the ones on its lines, or else the
 * ones on no subtask's line, or else all. A cancelled commit counts only if no other can contain the work.
 */
function selectWork(commits: readonly LoggedCommit[], code: string | undefined): readonly LoggedCommit[] {
  const linked = commits.filter(({ line }) => code !== undefined && isCovered(code, new Set(line.about)));
  const unlinked = commits.filter(({ line }) => line.about.length === 0);
  const withoutCancelled = (list: readonly LoggedCommit[]): LoggedCommit[] =>
    list.filter(({ isCancelled }) => !isCancelled);
  const choices = [withoutCancelled(linked), withoutCancelled(unlinked), linked, withoutCancelled(commits)];
  return choices.find(({ length }) => length > 0) ?? commits;
}

function listDoneLines({ entries }: SessionLog): DoneItem[] {
  return entries.flatMap(({ sections }) => sections.done);
}

function findLoggedCommits(session: SessionLog, git: GitFindings, index: RevertIndex): LoggedCommit[] {
  const commits = listDoneLines(session).flatMap((line) =>
    [...extractShas(line.text), ...extractCommitRanges(line.text)].flatMap((name) => {
      // A commit that was squashed with its revert is indexed by its original id.
      const original = index.findCommit(name);
      const shas = (original ? [original] : resolveLoggedCommits(git, name)).map(({ sha }) => sha);
      return shas.length > 0 || index.droppedNames.has(name) ? { line, shas } : [];
    }),
  );
  const sessionShas = new Set(commits.flatMap(({ shas }) => shas));
  const isPairedInSession = (sha: string): boolean => {
    const counterparts = index.getReverts(sha).length > 0 ? index.getReverts(sha) : index.getTargets(sha);
    return counterparts.length > 0 && counterparts.every((other) => sessionShas.has(other));
  };
  return commits.map(({ line, shas }) => {
    const isCancelled = shas.length > 0 && shas.every(isPairedInSession);
    return { line, shas, isCancelled, isLost: isCancelled || shas.every((sha) => index.getReverts(sha).length > 0) };
  });
}

function indexReverts(dropped: readonly string[], reverted: readonly RevertedCommit[]): RevertIndex {
  const revertsBySha = new Map(reverted.map(({ sha, by }) => [sha, by]));
  const getReverted = createKeyIndex(reverted, ({ pureReverts }) => pureReverts);
  return {
    droppedNames: new Set(dropped),
    findCommit: createShaPrefixFinder(
      reverted.flatMap(({ sha, pureReverts }) => [sha, ...pureReverts]).map((sha) => ({ sha })),
    ),
    getReverts: (sha) => revertsBySha.get(sha) ?? [],
    getTargets: (sha) => getReverted(sha).map((target) => target.sha),
  };
}

/** Oldest first. */
function groupBySession(entries: readonly Entry[]): SessionLog[] {
  const sessions: SessionLog[] = [];
  for (const entry of entries.toReversed()) {
    const [id, last] = [entry.session ?? entry.id, sessions.at(-1)];
    if (last?.id === id) last.entries.push(entry);
    else sessions.push({ id, entries: [entry] });
  }
  return sessions;
}
