import type { Client } from '../../clients/client';
import { toSingleLine, truncateText } from '../../common/strings';
import { getHeadUpdateTime, readCheckout, type Checkout } from '../../git/checkout';
import { getModificationTime } from '../../platform/fs/files';
import { createRepoSnapshot, loadRun } from '../../runs/load/load-run';
import type { LoadedRun } from '../../runs/load/loaded-run';
import type { FileSnapshot } from '../../runs/load/read-file';
import { getLastTestResult, isFailure } from '../../runs/load/test-result';
import { type Location } from '../../runs/location';
import { findInterruptedSessions, needsWorkingTreeCheck } from '../../runs/model/interrupted-sessions';
import { getOpenQuestions } from '../../runs/model/pending';
import type { Run } from '../../runs/model/run';
import { getActiveSessions } from '../../runs/model/session-activity';
import { listRuns, readPendingItems, type ListedRun } from '../../runs/store/list';
import { formatSessionCounter } from '../describe';

const maxOverviewLength = 1000;

/** Wraps `load`, so that a caller can add constraints such as a timeout. */
export type OtherRunLoader = (
  location: Location,
  load: (location: Location) => Promise<LoadedRun | undefined>,
) => Promise<Run | undefined>;

/**
 * Returns a line for each unfinished or lost run, or '' if there is none. The most recently active run is first,
 * followed by those that wait on the user.
 */
export async function buildRunsOverview(
  repo: Checkout,
  readOther: OtherRunLoader,
  client: Client | undefined,
): Promise<string> {
  const header = `# Binnacle\nThis checkout has no run. To go on with one of these, ${client?.words.enter ?? 'go to its worktree'}.`;
  const getActiveAt = ({ file, worktree, place: locationState }: ListedRun): number => {
    const checkout = locationState === 'worktree' ? readCheckout(worktree) : undefined;
    return Math.max(getModificationTime(file), checkout ? getHeadUpdateTime(checkout) : 0);
  };
  const runs = (await listRuns(repo, undefined, { archived: false }))
    .filter(({ binnacle }) => binnacle.status !== 'done')
    .map((run) => ({ ...run, activeAt: getActiveAt(run) }))
    .sort((a, b) => b.activeAt - a.activeAt)
    .map((run, index) => ({ ...run, isUrgent: index === 0 || isWaitingOnUser(run) }))
    .sort((a, b) => Number(b.isUrgent) - Number(a.isUrgent));
  if (runs.length === 0) return '';

  const joinLines = (lines: readonly string[]): string =>
    [
      header,
      ...lines,
      ...(lines.length < runs.length ? [`- and ${runs.length - lines.length} more: \`binnacle list\``] : []),
    ].join('\n');
  // Git is queried only for the runs whose shortest line fits within `maxOverviewLength`.
  let remaining = maxOverviewLength - header.length;
  const candidates = runs.filter((run) => (remaining -= formatRunLine(run, 'gate review', 0).length + 1) >= 0);
  const git = { refsOnly: createRepoSnapshot(repo) };
  const loadRunState = async (snapshot: FileSnapshot): Promise<string> => {
    const loadListedRun = async (location: Location): Promise<LoadedRun | undefined> => {
      const run = await loadRun(location, { reading: snapshot, git });
      return run && needsWorkingTreeCheck(run)
        ? loadRun(location, { reading: run.reading, previous: run, backup: false })
        : run;
    };
    return formatRunState(await readOther(snapshot.location, loadListedRun));
  };
  const states = await Promise.all(
    candidates.map(async ({ reading: snapshot }) => (snapshot ? loadRunState(snapshot) : '')),
  );
  const formatLines = (taskLength: number): string[] =>
    candidates.map((run, index) => formatRunLine(run, states[index] ?? '', taskLength));
  const lines =
    [80, 40, 20].map(formatLines).find((each) => joinLines(each).length <= maxOverviewLength) ?? formatLines(0);
  while (joinLines(lines).length > maxOverviewLength) lines.pop();
  return joinLines(lines);
}

function isWaitingOnUser(run: ListedRun): boolean {
  const pending = readPendingItems(run);
  return run.place === 'lost' || run.binnacle.status !== 'in-progress' || getOpenQuestions({ pending }).length > 0;
}

function formatRunState(run: Run | undefined): string {
  if (!run) return 'gate none';
  // These gates are unreliable without `git.head`, because unlogged commits cannot be detected.
  const isKnown = run.git.head !== undefined || !['continue', 'waiting', 'repair-plan'].includes(run.gate);
  return [
    `gate ${isKnown ? run.gate : 'unknown'}`,
    run.gate !== 'recover' && findInterruptedSessions(run).length > 0 && 'ended without closing',
    getActiveSessions(run.attendance).length > 0 && 'an agent is in it',
    run.gate === 'review' && isFailure(getLastTestResult(run)) && 'tests failed',
  ]
    .filter(Boolean)
    .join(', ');
}

function formatRunLine(
  { id, place: locationState, worktree, binnacle }: ListedRun,
  state: string,
  taskLength: number,
): string {
  const task = taskLength > 0 && binnacle.task ? `${truncateText(binnacle.task, taskLength)}: ` : '';
  if (locationState !== 'worktree') return `- ${task}lost; \`binnacle restore ${id}\` brings it back`;
  const session =
    taskLength > 20 && binnacle.status === 'in-progress' ? `, session ${formatSessionCounter(binnacle)}` : '';
  return `- ${task}${state}${session}, in ${toSingleLine(worktree)}`;
}
