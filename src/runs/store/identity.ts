import { existsSync, mkdirSync } from 'node:fs';
import { createLazyValue } from '../../common/lazy';
import { findUniqueName, toSlug } from '../../common/strings';
import { isMalformed, isUnset } from '../../format/lint/immutability';
import type { Binnacle } from '../../format/model';
import { formatBlockLines } from '../../format/parse/plan';
import { listCheckouts, type Checkout } from '../../git/checkout';
import { isSafeFileName } from '../../platform/fs/paths';
import type { WorktreeLocation } from '../location';
import { getActiveRunIds, readLatestValidBackup } from './inactive-runs';
import { getRunDirectory, type RunDirectory } from './layout';
import { listStoredRuns } from './read-record';
import type { StoredRun } from './run-record';

// A worktree's `binnacle-run` file identifies its run, regardless of edits to the binnacle. The text is used only for a
// new file: one without that link, or one written by hand over the run's binnacle.

export function hasSameOrigin(a: Binnacle, b: Binnacle): boolean {
  return a.task === b.task && a.baseSha === b.baseSha;
}

/** Returns true if `after` is a new run and not an edit: it follows a finished run, or shares no content with it. */
export function isOverwritten(before: Binnacle, after: Binnacle): boolean {
  if (isMalformed(before) || isMalformed(after) || isUnset(before.task) || isUnset(after.task)) return false;
  if (hasSameOrigin(before, after)) return false;
  if (before.status === 'done' && after.status === 'in-progress' && after.entries.length === 0) return true;
  const listContents = (binnacle: Binnacle): string[] => [
    binnacle.task,
    ...binnacle.blocks.flatMap(formatBlockLines),
    ...binnacle.entries.map(({ line }) => binnacle.lines[line - 1] ?? ''),
  ];
  const previousContents = new Set(listContents(before));
  return !listContents(after).some((text) => previousContents.has(text));
}

/** Returns false for a file without frontmatter, or a template whose task is still a placeholder. */
export function isInitializedRun({ frontmatter, task }: Binnacle): boolean {
  return frontmatter !== undefined && !(task && isUnset(task));
}

/** Returns the stored run that a new file is a copy of: one in no other worktree, with the same frozen fields. */
export function findMatchingStoredRun({ checkout }: WorktreeLocation, binnacle: Binnacle): StoredRun | undefined {
  const getOtherActiveIds = createLazyValue(() =>
    getActiveRunIds(listCheckouts(checkout).filter(({ gitDir }) => gitDir !== checkout.gitDir)),
  );
  const name = deriveRunId(binnacle);
  return listStoredRuns(checkout, name).find((stored) => {
    if (getOtherActiveIds().has(stored.id)) return false;
    const backup = readLatestValidBackup(stored).raw;
    // A new run may reuse an archived run's name, so require identical text.
    if (stored.archived) return backup.text === binnacle.text;
    const hasSameFields =
      backup.task === binnacle.task && backup.baseSha === binnacle.baseSha && backup.branch === binnacle.branch;
    return hasSameFields && backup.entries.length <= binnacle.entries.length;
  });
}

function deriveRunId({ branch = '', task }: Binnacle): string {
  return [toSlug(branch), toSlug(task)].find(isSafeFileName) ?? 'run';
}

/** Creates the directory of a new run, with an id that no run of the repo has used. */
export function allocateRunDirectory(
  checkout: Checkout,
  binnacle: Binnacle,
  name = deriveRunId(binnacle),
): RunDirectory {
  const isTaken = (id: string): boolean => {
    const { path } = getRunDirectory(checkout, id);
    return existsSync(path) || mkdirSync(path, { recursive: true }) === undefined;
  };
  return getRunDirectory(checkout, findUniqueName(name, isTaken));
}
