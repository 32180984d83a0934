import { join } from 'node:path';
import { ignoreExpectedErrors } from '../../common/errors';
import { tryReadStateFile } from '../../platform/fs/files';
import { usesReftable, type Checkout } from '../checkout';
import { runGit } from '../command';

/** One reflog entry. Git does not translate `action`. */
export interface ReflogEntry {
  from: string | undefined;
  to: string;
  action: string;
}

/** Returns the reflog of `ref`, newest first. `ref` is this worktree's `HEAD`, or a full ref name. */
export async function readReflog(checkout: Checkout, ref: string): Promise<ReflogEntry[]> {
  if (usesReftable(checkout)) {
    const flags = ['--walk-reflogs', '--no-show-signature', '--format=%H %gs', '--end-of-options', ref, '--'];
    const lines = (await runGit(checkout.root, ['log', ...flags], { accept: [128] })).split('\n').filter(Boolean);
    const parseSha = (line: string): string => line.slice(0, line.indexOf(' '));
    return lines.map((line, index) => ({
      from: lines[index + 1] && parseSha(lines[index + 1] ?? ''),
      to: parseSha(line),
      action: line.slice(line.indexOf(' ') + 1),
    }));
  }
  const text = tryReadStateFile(join(ref === 'HEAD' ? checkout.gitDir : checkout.commonDir, 'logs', ref)) ?? '';
  return [...text.matchAll(/^([\da-f]{40,64}) ([\da-f]{40,64}) [^\t\n]*\t?(.*)/gm)]
    .map(([, from, to = '', action = '']) => ({ from, to, action }))
    .reverse();
}

/** Returns the `entries` recorded while one of `branches` was checked out. `current` is the checked-out branch. */
export function filterReflogByBranch(
  entries: readonly ReflogEntry[],
  current: string | undefined,
  branches: readonly (string | undefined)[],
): ReflogEntry[] {
  let branch = current;
  return entries.filter(({ action }) => {
    const previousBranch = /^checkout: moving from (\S+) to /.exec(action)?.[1];
    if (previousBranch) branch = previousBranch;
    return !previousBranch && branches.includes(branch);
  });
}

/** Returns `action` up to the colon, including any rebase step: `commit (amend)`, `pull --rebase (pick)`. */
function getReflogCommand({ action }: ReflogEntry): string {
  return action.split(': ', 1)[0] ?? '';
}

export function isCommitCreation(entry: ReflogEntry): boolean {
  return /^(?:commit|cherry-pick|revert|am)\b|\((?:pick|reword|edit|squash|fixup|continue)\)$/.test(
    getReflogCommand(entry),
  );
}

/** Returns true if `entry` created a commit that is not a rewrite of an earlier one. */
export function isOriginalCommitCreation(entry: ReflogEntry): boolean {
  return /^(?:commit|revert)$/.test(getReflogCommand(entry));
}

/** Returns true if `entry` may have removed commits from the branch. */
export function isBranchRewrite(entry: ReflogEntry): boolean {
  return /rebase|reset|amend|force/i.test(entry.action);
}

/** Returns true if `entry` replaced a commit by an amend, a squash or a fixup. */
export function isCommitAmendment(entry: ReflogEntry): boolean {
  return /\((?:amend|squash|fixup)\)$/.test(getReflogCommand(entry));
}

/** Returns true if `entry` added existing commits without a merge commit: a fast-forward, or the start of a rebase. */
export function isFastForwardOrRebaseStart(entry: ReflogEntry): boolean {
  return /^(?:merge|pull)\b.*: Fast-forward/i.test(entry.action) || getReflogCommand(entry).endsWith('(start)');
}

/** Returns the names of the stashes created on `branch`. */
export async function listBranchStashes(checkout: Checkout, branch: string): Promise<string[]> {
  const stashes = (await ignoreExpectedErrors(() => readReflog(checkout, 'refs/stash'))) ?? [];
  return stashes.flatMap(({ action }, index) =>
    /^(?:WIP on|On) (\S+):/.exec(action)?.[1] === branch ? `stash@{${index}}` : [],
  );
}
