import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { getErrorMessage } from '../../common/errors';
import { getRepoDirectory } from '../../git/checkout';
import { findNotePaths, type NotePaths } from '../../notes/note-paths';
import { getSnapshotsDirectory, listSnapshots, type Snapshot } from '../../notes/snapshots/snapshots';
import { readLane, type LaneAndStops } from '../../notes/tickets/lane';
import { getTicketDirectory } from '../../notes/tickets/records';
import { getCurrentTicket, getOutdatedReason, type OutdatedReason } from '../../notes/tickets/tickets';
import type { RunsModel } from './runs-model';
import { createDebouncedFunction, disposeAll, watchDirectory } from './watch';

export interface Notes extends LaneAndStops {
  notePaths: NotePaths;
  ticket: string | undefined;
  outdated: OutdatedReason | undefined;
  /** The snapshots of this repository or directory. */
  snapshots: Snapshot[];
}

/** Loads and watches the notes of the window's current branch. */
export class NotesModel implements vscode.Disposable {
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changeEmitter.event;
  current: Notes | undefined;

  private watchers: vscode.Disposable[] = [];
  private watchedKey = '';
  private readonly debouncedRefresh = createDebouncedFunction(() => void this.refreshNotes(), 40);
  private readonly debouncedPathCheck = createDebouncedFunction(
    () => void this.refreshNotes({ onlyIfMoved: true }),
    10,
  );
  private readonly runsSubscription: vscode.Disposable;

  constructor(
    private readonly runs: RunsModel,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.runsSubscription = runs.onDidChange(this.debouncedPathCheck);
  }

  async refreshNotes({ onlyIfMoved: onlyIfPathsChanged = false } = {}): Promise<void> {
    try {
      const { workspaceFolder: directory } = this.runs;
      const notePaths = directory === undefined ? undefined : await findNotePaths(directory);
      if (onlyIfPathsChanged && JSON.stringify(notePaths) === JSON.stringify(this.current?.notePaths)) return;
      this.current = notePaths && readNotes(notePaths);
    } catch (error) {
      this.log.error(`Could not read the notes: ${getErrorMessage(error)}`);
      this.current = undefined;
    }
    this.updateWatchers();
    this.changeEmitter.fire();
  }

  private updateWatchers(): void {
    const { notePaths, ticket } = this.current ?? {};
    const directories = notePaths
      ? [
          ...[notePaths.worklog, notePaths.lane, notePaths.memory].map(dirname),
          notePaths.records,
          getSnapshotsDirectory(),
        ]
      : [];
    if (notePaths && ticket) directories.push(getTicketDirectory(notePaths, ticket));
    if (directories.join() === this.watchedKey) return;
    this.watchedKey = directories.join();
    disposeAll(this.watchers);
    this.watchers = directories.map((directory) => watchDirectory(directory, this.debouncedRefresh, 3));
  }

  dispose(): void {
    disposeAll([
      this.changeEmitter,
      this.debouncedRefresh,
      this.debouncedPathCheck,
      this.runsSubscription,
      ...this.watchers,
    ]);
  }
}

function readNotes(notePaths: NotePaths): Notes {
  const project = notePaths.checkout ? getRepoDirectory(notePaths.checkout) : notePaths.root;
  const snapshots = listSnapshots().filter((snapshot) => (snapshot.project ?? project) === project);
  return {
    notePaths,
    ticket: getCurrentTicket(notePaths),
    ...readLane(notePaths),
    outdated: getOutdatedReason(notePaths),
    snapshots,
  };
}
