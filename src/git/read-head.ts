import { join } from 'node:path';
import { tryReadStateFile } from '../platform/fs/files';
import type { Checkout } from './checkout';

/**
 * Returns the commit id of HEAD without starting git, or undefined if it is unborn or unreadable. Reftable files are
 * binary, so for those it returns `reftable:` and the worktree's last update index, which changes whenever HEAD moves.
 */
export function readHead({ gitDir, commonDir }: Pick<Checkout, 'gitDir' | 'commonDir'>): string | undefined {
  const head = tryReadStateFile(join(gitDir, 'HEAD'))?.trim();
  if (!head?.startsWith('ref: ')) return head;
  const ref = head.slice('ref: '.length);
  if (ref === 'refs/heads/.invalid') {
    const updateIndex = /-0x([\da-f]+)-\S+\s*$/.exec(
      tryReadStateFile(join(gitDir, 'reftable', 'tables.list')) ?? '',
    )?.[1];
    return `reftable:${updateIndex ?? 0}`;
  }
  const looseValue = tryReadStateFile(join(commonDir, ref))?.trim();
  if (looseValue) return looseValue;
  const packedRefs = tryReadStateFile(join(commonDir, 'packed-refs')) ?? '';
  const end = packedRefs.indexOf(` ${ref}\n`);
  return end === -1 ? undefined : packedRefs.slice(packedRefs.lastIndexOf('\n', end) + 1, end);
}
