import { existsSync } from 'node:fs';
import { BinnacleError, ignoreExpectedErrors } from '../../common/errors';
import { isUnreadable, parseBinnacle } from '../../format/parse/binnacle';
import type { Checkout } from '../../git/checkout';
import type { Lease } from '../../platform/fs/lease';
import { replaceFile } from '../../platform/fs/write';
import { loadRun } from '../load/load-run';
import type { LoadedRun } from '../load/loaded-run';
import { assertBinnacleWithinRoot, getBinnacleLocation, type RunTarget, type WorktreeLocation } from '../location';
import { assertActionAllowed } from '../model/preconditions';
import type { Run } from '../model/run';
import { upgradeStoredRun } from './backup/save-text';
import { allocateRunDirectory } from './identity';
import { findRunWorktree, toInactiveRun, type InactiveRun } from './inactive-runs';
import { getRunDirectory, getRunLinkFile, linkRun, type RunDirectory } from './layout';
import { withInactiveRunLock } from './locks';
import { readStoredRun } from './read-record';
import { writeArchiveReason, type ArchiveReason } from './records/archive-reason';
import { getArchiveMarkerFile, markArchived } from './records/last-seen';
import { assertBinnacleUnchanged, getStoredRunOrThrow, withLockedRun, withTargetRun } from './transact';
import { releaseWorktreeLock } from './worktree-lock';

// The transactions that install a run in a worktree or remove it. The commit point of each is the rename or removal of
// the binnacle. The next load of the worktree rolls back or ignores any steps before it.

/** Creates a run with a new id. A finished run at `location` is archived first. */
export function createRun(location: WorktreeLocation, createText: () => Promise<string>): Promise<LoadedRun> {
  let text: string | undefined;
  return withLockedRun(location, async (existing, lease) => {
    assertBinnacleWithinRoot(location);
    if (existing && existing.binnacle.status !== 'done')
      throw createRunExistsError(existing, 'Finish or archive it first.');
    text ??= await createText();
    if (existing) await archiveAndRemoveBinnacle(existing, lease);
    return installRun(location, allocateRunDirectory(location.checkout, parseBinnacle(text)), text, lease);
  });
}

/** Restores a lost or archived run. `withWorktree` runs under the run's lock, and calls `fill` with the checkout. */
export function restoreInactiveRun<T>(
  repo: Checkout,
  id: string,
  withWorktree: (run: InactiveRun, fill: (checkout: Checkout) => Promise<LoadedRun>) => Promise<T>,
): Promise<T> {
  return withInactiveRun(repo, id, async (inactiveRun) => {
    if (isUnreadable(inactiveRun.binnacle))
      throw new BinnacleError('no-copy', `Every copy of run ${id} is damaged. The newest is ${inactiveRun.file}`);
    return withWorktree(inactiveRun, (checkout) => {
      const location = getBinnacleLocation(checkout);
      return withLockedRun(location, async (existing, lease) => {
        assertBinnacleWithinRoot(location);
        // The worktree was only disconnected from the repo, and still contains the run.
        if (existing?.id === id) return existing;
        if (existing) throw createRunExistsError(existing, 'Archive that one first.');
        await writeArchiveReason(inactiveRun.stored, undefined, lease);
        return installRun(location, inactiveRun.stored, inactiveRun.raw.text, lease);
      });
    });
  });
}

export function archiveFromWorktree(target: RunTarget, archiveReason?: ArchiveReason): Promise<string> {
  return withTargetRun(target, async (run, lease) => {
    assertActionAllowed(run, archiveReason?.how ?? 'archive');
    await writeArchiveReason(getStoredRunOrThrow(run), archiveReason, lease);
    const id = await archiveAndRemoveBinnacle(run, lease);
    if (run.checkout) releaseWorktreeLock(run.checkout);
    return id;
  });
}

/** Archives a cleaned run. `moveWorktree` moves the worktree with its binnacle; if it throws, the run stays active. */
export function archiveWithWorktree(
  target: RunTarget,
  archiveReason: ArchiveReason,
  moveWorktree: (directory: RunDirectory) => Promise<void>,
): Promise<string> {
  return withTargetRun(target, async (run, lease) => {
    assertActionAllowed(run, 'clean');
    const stored = getStoredRunOrThrow(run);
    try {
      await writeArchiveReason(stored, archiveReason, lease);
      await markArchived(stored, lease);
      assertBinnacleUnchanged(run);
      await moveWorktree(stored);
    } catch (error) {
      lease.removeFile(getArchiveMarkerFile(stored));
      await writeArchiveReason(stored, undefined, lease);
      throw error;
    }
    return stored.id;
  });
}

/** Archives a run that is in no worktree. `beforeArchive` runs under the run's lock, and throws to cancel. */
export function archiveInactiveRun(
  repo: Checkout,
  id: string,
  archiveReason?: ArchiveReason,
  beforeArchive?: (directory: RunDirectory) => Promise<void>,
): Promise<void> {
  return withInactiveRun(repo, id, async ({ stored }, lease) => {
    await beforeArchive?.(stored);
    if (archiveReason) await writeArchiveReason(stored, archiveReason, lease);
    await markArchived(stored, lease);
  });
}

function withInactiveRun<T>(
  repo: Checkout,
  id: string,
  callback: (run: InactiveRun, lease: Lease) => Promise<T>,
): Promise<T> {
  return withInactiveRunLock(repo, id, async (lease) => {
    if (findRunWorktree(repo, id)) throw new BinnacleError('run-exists', `Run ${id} is already in a worktree.`);
    const stored = readStoredRun(getRunDirectory(repo, id));
    if (stored.copies.length === 0) throw new BinnacleError('unknown-run', `No run has the id "${id}".`);
    return callback(toInactiveRun(await upgradeStoredRun(stored, lease)), lease);
  });
}

/** Upgrades inactive runs, which would otherwise keep their 20 versions forever. A backup upgrades an active run. */
export async function upgradeInactiveRuns(repo: Checkout, runs: readonly { id: string }[]): Promise<void> {
  for (const { id } of runs) await ignoreExpectedErrors(() => withInactiveRun(repo, id, () => Promise.resolve()));
}

function createRunExistsError({ file, binnacle: { task } }: Run, hint: string): BinnacleError {
  return new BinnacleError('run-exists', `${file} already holds a run${task && ` ("${task}")`}. ${hint}`);
}

export async function installRun(
  location: WorktreeLocation,
  directory: RunDirectory,
  text: string,
  lease: Lease,
): Promise<LoadedRun> {
  const assertFileAbsent = (): void => {
    if (existsSync(location.file)) throw new BinnacleError('run-exists', `${location.file} already holds a run.`);
  };
  await linkRun(location.checkout, directory, lease);
  await replaceFile(location.file, text, { lease, beforeReplace: assertFileAbsent });
  return loadRun(location, { required: true, lease });
}

async function archiveAndRemoveBinnacle(run: LoadedRun, lease: Lease): Promise<string> {
  const stored = getStoredRunOrThrow(run);
  await markArchived(stored, lease);
  assertBinnacleUnchanged(run);
  lease.removeFile(run.file);
  // The run is already archived. A stale link would assign its id to the next binnacle written here.
  await ignoreExpectedErrors(() => run.checkout && lease.removeFile(getRunLinkFile(run.checkout)));
  return stored.id;
}
