import { basename } from 'node:path';
import * as vscode from 'vscode';
import { getAgentLabel } from '../../clients/registry';
import { formatCount } from '../../common/strings';
import { describeLane, describeStop, filterStopsByTicket } from '../../notes/tickets/lane';
import { formatSessionCounter } from '../../render/describe';
import { contextThresholdPercent, getContextUsagePercent, type AgentSession } from '../../sessions/session';
import type { NotesModel } from '../state/notes-model';
import type { RunsModel } from '../state/runs-model';
import { toCommandTarget, type Target } from '../state/target';
import { getHintIfTrusted, isCommandAllowed } from '../state/trust';
import { isInWorkspace } from '../state/workspace-folders';
import { buildTooltip, escapeIcons, toRowText } from '../ui/safe-text';
import { createRunTooltip, formatFindingCounts, getGateDisplay } from './gate-display';

interface StatusItemContent {
  text: string;
  accessibilityLabel: string;
  tooltip: vscode.MarkdownString;
  isWarning: boolean;
  /** The target of the click command. Defaults to the active run. */
  target?: Target | undefined;
}

export function registerStatusBar(runs: RunsModel, notes: NotesModel): vscode.Disposable {
  const createItem = (
    id: string,
    name: string,
    priority: number,
    command: string,
    describe: () => StatusItemContent | undefined,
  ): [vscode.StatusBarItem, () => void] => {
    const statusItem = Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority), {
      name,
    });
    return [statusItem, () => renderStatusItem(statusItem, command, describe())];
  };
  const items = [
    createItem('gate', 'Binnacle Run', 3, 'binnacle.showActions', () => describeRunGate(runs)),
    createItem('context', 'Binnacle Context Meter', 2, 'binnacle.showActions', () => describeContextMeter(runs)),
    createItem('lane', 'Binnacle Ticket', 1, 'binnacle.logTicket', () => describeTicketLane(notes)),
  ];
  const update = (): void => items.forEach(([, refresh]) => refresh());
  return vscode.Disposable.from(
    ...items.map(([statusItem]) => statusItem),
    runs.onDidChange(update),
    runs.onDidTick(update),
    notes.onDidChange(update),
    vscode.workspace.onDidChangeConfiguration(update),
  );
}

function renderStatusItem(
  statusItem: vscode.StatusBarItem,
  command: string,
  content: StatusItemContent | undefined,
): void {
  if (!content) return statusItem.hide();
  statusItem.command = isCommandAllowed(command)
    ? { command, title: statusItem.name ?? '', arguments: [content.target] }
    : undefined;
  statusItem.text = content.text;
  statusItem.tooltip = content.tooltip;
  statusItem.accessibilityInformation = { label: content.accessibilityLabel };
  statusItem.backgroundColor = content.isWarning ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  statusItem.show();
}

function describeRunGate(runs: RunsModel): StatusItemContent | undefined {
  const { active: run, lostWorkspaceRun: lostRun } = runs;
  if (!run) {
    const task = lostRun?.run.binnacle.task;
    if (task === undefined) return undefined;
    const explanation = buildTooltip(
      task,
      'Its binnacle is gone from this worktree. A copy is kept.',
      getHintIfTrusted('Click to restore it.'),
    );
    return {
      text: '$(debug-disconnect) Run lost',
      accessibilityLabel: `Binnacle: ${toRowText(task)} is lost`,
      tooltip: explanation,
      isWarning: true,
    };
  }
  const { label, icon, warns } = getGateDisplay(run);
  const { binnacle } = run;
  const counter = binnacle.status === 'in-progress' ? ` ${formatSessionCounter(binnacle, '/')}` : '';
  const text = [label + counter, ...formatFindingCounts(run)].join(' · ');
  const name = isInWorkspace(run) ? '' : `${escapeIcons(runs.getDisplayName(run, 24))}: `;
  return {
    text: `$(${icon}) ${name}${text}`,
    accessibilityLabel: `Binnacle: ${toRowText(binnacle.task)}, ${text}`,
    tooltip: createRunTooltip(run),
    isWarning: warns,
  };
}

/** Describes the live session with the highest context usage, which may belong to any run. */
function describeContextMeter(runs: RunsModel): StatusItemContent | undefined {
  const settings = vscode.workspace.getConfiguration('binnacle');
  const sessions = runs.liveSessions
    .flatMap(({ context, ...session }) =>
      context?.used ? { ...session, ...context, percent: getContextUsagePercent(context) } : [],
    )
    .sort((a, b) => b.used / b.size - a.used / a.size);
  const [fullest] = sessions;
  if (!fullest || !settings.get('contextMeter')) return undefined;

  const getSessionLabel = ({ id, gitDir }: Pick<AgentSession, 'id' | 'gitDir'>, limit?: number): string => {
    const run = runs.all.find(({ checkout }) => checkout?.gitDir === gitDir);
    const locationName = run
      ? runs.getDisplayName(run, limit)
      : toRowText(basename(gitDir.replace(/[/\\]\.git$/, '')), limit);
    return runs.liveSessions.some((other) => other.gitDir === gitDir && other.id !== id)
      ? `${locationName}, ${id.slice(0, 8)}`
      : locationName;
  };
  const { percent, used, size } = fullest;
  return {
    text: `$(pie-chart) Context ${percent}% · ${escapeIcons(getSessionLabel(fullest, 24))}`,
    accessibilityLabel: `The context of the agent in ${getSessionLabel(fullest)} is ${percent}% full`,
    tooltip: buildTooltip(
      `${getAgentLabel(fullest.agent)} in ${getSessionLabel(fullest, 80)}`,
      `${used.toLocaleString('en')} tokens, as of its last turn or commit. It compacts at about ${size.toLocaleString('en')}.`,
      ['Session', fullest.id],
      [
        'Others',
        sessions
          .slice(1)
          .map((other) => `${getSessionLabel(other)}: ${other.percent}%`)
          .join('\n'),
      ],
      getHintIfTrusted('Click to record a decision or close the session before it fills.'),
    ),
    isWarning: percent >= settings.get('contextWarning', contextThresholdPercent),
    target: runs.all.filter(({ checkout }) => checkout?.gitDir === fullest.gitDir).map(toCommandTarget)[0],
  };
}

function describeTicketLane({ current }: NotesModel): StatusItemContent | undefined {
  const { lane, stops = [] } = current ?? {};
  const ticket = lane?.ticket ?? stops[0]?.ticket;
  if (ticket === undefined) return undefined;
  // Do not attribute another ticket's stops to `ticket`.
  const areAllForTicket = filterStopsByTicket(ticket, stops).length === stops.length;
  const waitingText =
    stops.length === 1 && areAllForTicket ? 'waiting on you' : `${formatCount(stops.length, 'question')} for you`;
  const text = [(lane ?? areAllForTicket) && ticket, lane?.stage, stops.length > 0 && waitingText]
    .filter(Boolean)
    .join(' · ');
  return {
    text: `$(${stops.length > 0 ? 'question' : 'issues'}) ${escapeIcons(text, 60)}`,
    accessibilityLabel: `Ticket ${toRowText(describeLane(lane ?? { ticket }))}${stops.length > 0 ? `, ${waitingText}` : ''}`,
    tooltip: buildTooltip(
      ticket,
      ['Lane', lane?.name ?? ''],
      ['Stage', lane?.stage ?? ''],
      ['Waiting on you', stops.map(describeStop).join('\n')],
    ),
    isWarning: false,
  };
}
