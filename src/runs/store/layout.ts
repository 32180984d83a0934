import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BinnacleError } from '../../common/errors';
import { listCheckouts, type Checkout } from '../../git/checkout';
import { listDirectory, tryReadStateFile } from '../../platform/fs/files';
import type { Lease } from '../../platform/fs/lease';
import { isSafeFileName } from '../../platform/fs/paths';
import { replaceFile } from '../../platform/fs/write';

// `binnacle/` in the common git directory, which outlives every worktree. A run's directory has three parts:
//   portable/  the run's data. Checksummed, changed only under its lock, with no machine-specific names.
//   local/     machine-specific state.
//   cache/     data that can be recomputed.

const formatVersion = 2;

export interface RunDirectory {
  id: string;
  path: string;
}

export function getStoreDirectory({ commonDir }: Checkout): string {
  return join(commonDir, 'binnacle');
}

function getVersionFile(checkout: Checkout): string {
  return join(getStoreDirectory(checkout), 'version');
}

function readStoreVersion(checkout: Checkout): number {
  return Number(tryReadStateFile(getVersionFile(checkout)));
}

export function isNewerStore(checkout: Checkout): boolean {
  return readStoreVersion(checkout) > formatVersion;
}

/** Call before writing to the store. Records `formatVersion`, so that older Binnacle versions do not write to it. */
export async function prepareStore(checkout: Checkout): Promise<void> {
  if (isNewerStore(checkout))
    throw new BinnacleError(
      'newer-format',
      `${getStoreDirectory(checkout)} was written by a newer Binnacle. Update this one.`,
    );
  if (readStoreVersion(checkout) !== formatVersion) await replaceFile(getVersionFile(checkout), `${formatVersion}\n`);
}

/** Where files from the removed worktree `name` are kept when they belong to no run. */
export function getKeptFilesDirectory(checkout: Checkout, name: string): string {
  return join(getStoreDirectory(checkout), 'kept-files', name);
}

export function getRunDirectory(checkout: Checkout, id: string): RunDirectory {
  return { id, path: join(getStoreDirectory(checkout), 'runs', id) };
}

/** Returns undefined for a run that is outside a repo or has no id yet. */
export function findRunDirectory({ checkout, id }: { checkout?: Checkout; id?: string }): RunDirectory | undefined {
  return checkout && id !== undefined ? getRunDirectory(checkout, id) : undefined;
}

export function listRunDirectories(checkout: Checkout): RunDirectory[] {
  return listDirectory(join(getStoreDirectory(checkout), 'runs')).map((id) => getRunDirectory(checkout, id));
}

export function getPortableFile({ path }: RunDirectory, name = ''): string {
  return join(path, 'portable', name);
}

export function getLocalFile({ path }: RunDirectory, name: string): string {
  return join(path, 'local', name);
}

/** The journal of a `clean` that has moved the run's worktree and has not finished. */
export function getRemovalJournalFile(directory: RunDirectory): string {
  return getLocalFile(directory, 'worktree-removal');
}

export function getCacheFile({ path }: RunDirectory, name: string): string {
  return join(path, 'cache', name);
}

/** The file is in the worktree's git directory, so it survives a move or rename and is deleted with the worktree. */
export function getRunLinkFile({ gitDir }: Checkout): string {
  return join(gitDir, 'binnacle-run');
}

/** Returns the run whose id is in the worktree's `binnacle-run` file. */
export function readLinkedRun(checkout: Checkout): RunDirectory | undefined {
  const id = tryReadStateFile(getRunLinkFile(checkout))?.trim();
  const directory = id && isSafeFileName(id) ? getRunDirectory(checkout, id) : undefined;
  return directory && existsSync(directory.path) ? directory : undefined;
}

/** Links the run to `checkout`, and unlinks other worktrees, whose next binnacle would otherwise inherit `id`. */
export function linkRun(checkout: Checkout, { id }: RunDirectory, lease: Lease): Promise<void> {
  for (const other of listCheckouts(checkout))
    if (other.gitDir !== checkout.gitDir && readLinkedRun(other)?.id === id) lease.removeFile(getRunLinkFile(other));
  return replaceFile(getRunLinkFile(checkout), `${id}\n`, { lease });
}
