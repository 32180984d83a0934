import { basename } from 'node:path';
import * as vscode from 'vscode';
import { formatLocalMinute } from '../../common/dates';
import type { Snapshot } from '../../notes/snapshots/snapshots';
import type { Stop } from '../../notes/tickets/lane';
import { getTicketDirectory, listTicketFiles } from '../../notes/tickets/records';
import type { OutdatedReason } from '../../notes/tickets/tickets';
import { readLastEntries } from '../../notes/worklog';
import { getFileSize, getModificationTime } from '../../platform/fs/files';
import type { Notes, NotesModel } from '../state/notes-model';
import { getHintIfTrusted } from '../state/trust';
import { buildTooltip, toRowText } from '../ui/safe-text';
import { createRevealCommand, Tree, type Row } from '../ui/tree';

const maxVisibleEntries = 20;

export function registerNotesView(notes: NotesModel): vscode.Disposable {
  const tree = new Tree('binnacle.notes', () => (notes.current ? createNoteRows(notes.current) : []));
  const update = (): void => {
    const notePaths = notes.current?.notePaths;
    tree.view.description = notePaths && toRowText(notePaths.branch ?? notePaths.name);
    tree.refreshRows();
  };
  return vscode.Disposable.from(tree, notes.onDidChange(update));
}

export function createNoteRows(notes: Notes): Row[] {
  const { state, worklog, memory } = notes.notePaths;
  const rows: (Row | false)[] = [
    createTicketRow(notes),
    ...notes.stops.map(createStopRow),
    Boolean(getFileSize(state)) && {
      key: 'state',
      label: 'Branch state',
      description: [describeOutdated(notes.outdated), formatLocalMinute(new Date(getModificationTime(state)))]
        .filter(Boolean)
        .join(' · '),
      icon: notes.outdated ? 'history' : 'pinned',
      ...createRevealCommand(state),
    },
    Boolean(getFileSize(worklog)) && {
      key: worklog,
      label: 'Worklog',
      icon: 'notebook',
      kind: 'worklog',
      expanded: true,
      children: () => createEntryRows(worklog),
    },
    Boolean(getFileSize(memory)) && {
      key: 'memory',
      label: 'Memory',
      description: 'all branches',
      icon: 'database',
      children: () => createEntryRows(memory),
    },
    notes.snapshots.length > 0 && {
      key: 'snapshots',
      label: 'Snapshots',
      description: String(notes.snapshots.length),
      icon: 'device-camera',
      kind: 'snapshots',
      children: () => notes.snapshots.map(createSnapshotRow),
    },
  ];
  return rows.filter((row) => row !== false);
}

function createTicketRow({ notePaths, ticket, lane }: Notes): Row | false {
  if (!ticket) return false;
  const files = listTicketFiles(notePaths, getTicketDirectory(notePaths, ticket)).map((file) => ({
    key: file,
    label: basename(file),
    icon: 'file',
    ...createRevealCommand(file),
  }));
  return {
    key: getTicketDirectory(notePaths, ticket),
    label: ticket,
    description: lane?.stage,
    icon: 'issues',
    spoken: 'ticket',
    kind: 'ticket',
    children: files.length > 0 ? () => files : undefined,
  };
}

function createStopRow({ id, ticket, question }: Stop): Row {
  return {
    key: id,
    label: question,
    description: `${ticket} · waiting on you`,
    icon: 'question',
    tooltip: () => buildTooltip(`${ticket} waits on you`, question, getHintIfTrusted('Click to answer.')),
    command: 'binnacle.logTicket',
    target: { question: id },
  };
}

function describeOutdated(outdated: OutdatedReason | undefined): string | undefined {
  return outdated && (outdated.reason === 'closed' ? `${outdated.ticket} is closed` : 'older than this branch');
}

function createEntryRows(file: string): Row[] {
  const { entries, hasOlder } = readLastEntries(file, maxVisibleEntries);
  const rows = entries.reverse().map(({ line, text }): Row => {
    const [, heading, body = ''] = /^#+\s+(.*)\s*([^]*)/.exec(text) ?? [];
    const label = body || (heading ?? text);
    return {
      key: String(line),
      label,
      description: body && heading,
      tooltip: () => buildTooltip(heading ?? 'Note', label),
      ...createRevealCommand(file, line),
    };
  });
  return hasOlder
    ? [...rows, { key: 'older', label: 'Older entries', icon: 'ellipsis', ...createRevealCommand(file) }]
    : rows;
}

function createSnapshotRow({ file, takenAt, branch }: Snapshot): Row {
  return {
    key: file,
    label: formatLocalMinute(new Date(takenAt)),
    description: branch,
    icon: 'file',
    kind: 'snapshot',
    ...createRevealCommand(file),
  };
}
