import { join } from 'node:path';
import type * as vscode from 'vscode';
import { listCheckouts, type Checkout } from '../../git/checkout';
import { listDirectory } from '../../platform/fs/files';
import { getActiveRunIds, listInactiveRuns, type InactiveRun } from '../../runs/store/inactive-runs';
import { getSessionsDirectory } from '../../sessions/log';
import { disposeAll, watchDirectory } from './watch';

/** Watches a repository's worktrees, lost and archived runs, and agent sessions. */
export class WatchedRepo implements vscode.Disposable {
  inactiveRuns: InactiveRun[] = [];
  private pendingWorktreeWatchers: vscode.Disposable[] = [];
  private readonly watchers: vscode.Disposable[];

  constructor(
    readonly checkout: Checkout,
    private readonly onWorktreesChange: () => void,
    onSessionsChange: () => void,
  ) {
    this.watchers = [
      watchDirectory(this.adminDirectory, onWorktreesChange, 1),
      watchDirectory(getSessionsDirectory(checkout), onSessionsChange, 2),
    ];
  }

  private get adminDirectory(): string {
    return join(this.checkout.commonDir, 'worktrees');
  }

  scanCheckouts(): Checkout[] {
    const checkouts = listCheckouts(this.checkout);
    const gitDirs = new Set(checkouts.map(({ gitDir }) => gitDir));
    // Git creates a worktree's admin directory before writing its files, so watch the incomplete ones.
    disposeAll(this.pendingWorktreeWatchers);
    this.pendingWorktreeWatchers = listDirectory(this.adminDirectory)
      .map((name) => join(this.adminDirectory, name))
      .filter((directory) => !gitDirs.has(directory))
      .map((directory) => watchDirectory(directory, this.onWorktreesChange));
    this.inactiveRuns = listInactiveRuns(this.checkout, getActiveRunIds(checkouts));
    return checkouts;
  }

  dispose(): void {
    disposeAll([...this.watchers, ...this.pendingWorktreeWatchers]);
  }
}
