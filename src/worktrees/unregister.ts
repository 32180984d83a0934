import { existsSync, mkdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { findUniqueName } from '../common/strings';
import type { Checkout, WorktreeRecord } from '../git/checkout';
import { deleteWorktreeRecord, detachSubmoduleRepositories, findSubmoduleStore } from '../git/worktrees';
import { renameFile } from '../platform/fs/retry';
import { getKeptFilesDirectory } from '../runs/store/layout';

/**
 * Deletes git's `record` of a missing worktree. The record holds the repositories of the worktree's submodules, which
 * may have unpushed commits, so those are moved first. Returns their new directory, if there were any.
 */
export async function unregisterWorktree(repo: Checkout, record: WorktreeRecord): Promise<string | undefined> {
  const submoduleStore = findSubmoduleStore(record);
  let destination: string | undefined;
  if (submoduleStore) {
    destination = findUniqueName(getKeptFilesDirectory(repo, `${basename(record.gitDir)}-modules`), existsSync);
    mkdirSync(dirname(destination), { recursive: true });
    await detachSubmoduleRepositories(repo.root, submoduleStore);
    renameFile(submoduleStore, destination);
  }
  deleteWorktreeRecord(record);
  return destination;
}
