import { dirname } from 'node:path';
import { clients } from '../../clients/registry';
import type { Checkout } from '../../git/checkout';
import { lockWorktree, readLockReason, unlockWorktree } from '../../git/worktrees';
import { isSamePath } from '../../platform/fs/paths';
import { getDefaultWorktreeDirectories } from './worktree-directories';

const binnacleLockReason = 'It holds a Binnacle run. `binnacle archive` or `binnacle clean` unlocks it.';

/** On exit, a client may delete a worktree that it created and that has no commit, unless another party locked it. */
export async function lockClientWorktree(checkout: Checkout): Promise<void> {
  const lock = readLockReason(checkout);
  const isClientOwned =
    lock === undefined
      ? isSamePath(dirname(checkout.root), getDefaultWorktreeDirectories(checkout).inside)
      : clients.some(({ worktreeLockPattern: ownLock }) => ownLock?.test(lock));
  if (isClientOwned) await lockWorktree(checkout, binnacleLockReason);
}

export function releaseWorktreeLock(checkout: Checkout): void {
  if (readLockReason(checkout) === binnacleLockReason) unlockWorktree(checkout);
}

export function getForeignLockReason(checkout: Checkout): string | undefined {
  const lock = readLockReason(checkout);
  return lock === binnacleLockReason ? undefined : lock;
}
