import { basename, join } from 'node:path';
import { isLinked, type Checkout } from '../../git/checkout';
import { computeChecksum } from '../../platform/fs/checksum';
import type { Lease } from '../../platform/fs/lease';
import { withLock } from '../../platform/fs/lock';
import { getClaudeDirectory, resolveLinks } from '../../platform/fs/paths';
import type { Location } from '../location';
import { getStoreDirectory, prepareStore } from './layout';

type LockCallback<T> = (lease: Lease) => Promise<T>;

/** Runs `callback` under the lock that guards a binnacle and the portable data of its run. */
export async function withBinnacleLock<T>(
  { file, checkout }: Location,
  callback: LockCallback<T>,
  options?: { wait: boolean },
): Promise<T> {
  // A lease lists files to delete, so the lock must not be in a directory with untrusted contents.
  if (!checkout)
    return withLock(join(getClaudeDirectory(), 'binnacle', 'locks', computeChecksum(resolveLinks(file))), callback);
  await prepareStore(checkout);
  const name = isLinked(checkout) ? `worktree-${basename(checkout.gitDir)}` : 'main';
  return withLock(join(getStoreDirectory(checkout), 'locks', name), callback, options);
}

/** Runs `callback` under an inactive run's lock. Acquire it before a binnacle's lock, never after. */
export async function withInactiveRunLock<T>(
  repo: Checkout,
  id: string,
  callback: LockCallback<T>,
  options?: { wait: boolean },
): Promise<T> {
  await prepareStore(repo);
  return withLock(join(getStoreDirectory(repo), 'locks', `run-${id}`), callback, options);
}
