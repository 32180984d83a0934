import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { BinnacleError } from '../common/errors';
import { abbreviateSha } from '../common/strings';
import {
  isLinked,
  listCheckouts,
  listWorktreeRecords,
  readCheckout,
  readCurrentBranch,
  readGitDirLink,
  type Checkout,
  type WorktreeRecord,
} from '../git/checkout';
import { readLockReason, relinkWorktree } from '../git/worktrees';
import { readTextLossy, resolveRealPath } from '../platform/fs/files';
import { isSamePath } from '../platform/fs/paths';
import type { InactiveRun } from '../runs/store/inactive-runs';
import { getRemovalJournalFile, readLinkedRun } from '../runs/store/layout';
import { getDefaultWorktreeDirectories } from '../runs/store/worktree-directories';
import { describeKeptFiles } from './kept-files';
import { finishRemoval } from './removal';
import { unregisterWorktree } from './unregister';
import { getWorktreeParentDirectory } from './worktree-path';

// Finds, repairs and unregisters the stale worktrees of a lost or archived run.

/** Git's records of worktrees that held the run, or its branch. */
export function findRunWorktreeRecords(repo: Checkout, { id, branch, worktree }: InactiveRun): WorktreeRecord[] {
  return listWorktreeRecords(repo).filter(
    ({ gitDir, folder: directory }) =>
      readLinkedRun({ ...repo, gitDir })?.id === id ||
      isSamePath(directory, worktree) ||
      readTextLossy(join(gitDir, 'HEAD'))?.trim() === `ref: refs/heads/${branch ?? ''}`,
  );
}

/**
 * Repairs and returns the run's worktree if moving the repository broke its `.git` link. It may have uncommitted work.
 */
export async function relinkRunWorktree(repo: Checkout, inactiveRun: InactiveRun): Promise<Checkout | undefined> {
  for (const { gitDir, folder: previousPath } of findRunWorktreeRecords(repo, inactiveRun)) {
    const directory = (await listCandidateDirectories(repo, previousPath)).find(
      (each) => basename(readGitDirLink(each) ?? '') === basename(gitDir) && hasBrokenGitLink(each),
    );
    if (!directory) continue;
    await relinkWorktree(gitDir, directory);
    return readCheckout(resolveRealPath(directory) ?? directory);
  }
  return undefined;
}

export async function findCheckoutForRun(
  repo: Checkout,
  { id, branch, worktree }: Pick<InactiveRun, 'id' | 'branch' | 'worktree'>,
): Promise<Checkout | undefined> {
  const checkouts = listCheckouts(repo);
  const linkedCheckout = checkouts.find((checkout) => readLinkedRun(checkout)?.id === id);
  if (linkedCheckout) return linkedCheckout;
  for (const checkout of checkouts) {
    if ((await readCurrentBranch(checkout)) !== branch) continue;
    if (isLinked(checkout) || checkout.root === worktree) return checkout;
    throw new BinnacleError(
      'main-working-tree',
      `Branch ${branch ?? ''} is checked out in the main working tree, which a run cannot use. Switch ${checkout.root} to another branch first.`,
    );
  }
  return undefined;
}

/**
 * Unregisters the run's missing worktrees, and returns messages for the user. Git reserves the branch of a missing
 * worktree, indefinitely if it is locked.
 */
export async function unregisterMissingWorktrees(repo: Checkout, inactiveRun: InactiveRun): Promise<string[]> {
  const keptNote = describeKeptFiles(await finishRemoval(repo, getRemovalJournalFile(inactiveRun.stored))).trim();
  const notes = keptNote ? [keptNote] : [];
  for (const record of findRunWorktreeRecords(repo, inactiveRun).filter(
    ({ folder: directory }) => !existsSync(directory),
  )) {
    const [lock, head] = [readLockReason(record), readTextLossy(join(record.gitDir, 'HEAD'))?.trim() ?? ''];
    const submoduleStore = await unregisterWorktree(repo, record);
    notes.push(
      `Git’s record of the missing ${record.folder} was dropped${lock === undefined ? '' : ', with its lock'}. If that folder was only moved, copy your files from it and delete it.`,
      ...(/^[\da-f]+$/.test(head) ? [`Its HEAD was detached at ${abbreviateSha(head)}.`] : []),
      ...(submoduleStore ? [`The repositories of its submodules were moved to ${submoduleStore}.`] : []),
    );
  }
  const orphan = (await listCandidateDirectories(repo, inactiveRun.worktree)).find(hasBrokenGitLink);
  return [...notes, ...(orphan ? [`${orphan} is no worktree of git’s any more, and may hold uncommitted work.`] : [])];
}

async function listCandidateDirectories(repo: Checkout, previousPath: string): Promise<string[]> {
  const parentDirectories = [
    await getWorktreeParentDirectory(repo),
    ...Object.values(getDefaultWorktreeDirectories(repo)),
  ];
  return [previousPath, ...parentDirectories.map((parentDirectory) => join(parentDirectory, basename(previousPath)))];
}

function hasBrokenGitLink(directory: string): boolean {
  return readGitDirLink(directory) !== undefined && !readCheckout(directory);
}
