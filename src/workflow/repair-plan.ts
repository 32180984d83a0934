import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { BinnacleError } from '../common/errors';
import { getDocumentMessages } from '../format/messages';
import { toYamlScalar } from '../format/parse/frontmatter';
import { isFile } from '../platform/fs/files';
import type { LoadedRun } from '../runs/load/loaded-run';
import type { RunTarget } from '../runs/location';
import type { PendingItem } from '../runs/model/pending';
import { assertActionAllowed } from '../runs/model/preconditions';
import type { Run } from '../runs/model/run';
import { getPlanBackup, readBackup } from '../runs/store/backup/backup-files';
import { runTransaction } from '../runs/store/transact';
import { touchFrontmatter } from './edits';

/** Sets the plan's path to `newFile`, or without one restores the plan's backup. Never searches for a similar file. */
export function repairPlan(target: RunTarget, newFile?: string): Promise<Run> {
  let note: PendingItem | undefined;
  return runTransaction(target, (run) => {
    // If the transaction is retried, the first attempt has already restored the backup.
    if (!note) assertActionAllowed(run, 'repair-plan');
    const planFile = run.planFile ?? '';
    if (newFile && !isFile(newFile)) throw new BinnacleError('not-found', `There is no file at ${newFile}.`);
    note ??= newFile
      ? { kind: 'deviation', text: getDocumentMessages(run.binnacle).planMoved(planFile, newFile) }
      : restorePlan(run, planFile);
    return {
      edits: touchFrontmatter(run, { plan_path: toYamlScalar(newFile ?? planFile) }),
      pending: [...run.pending, note],
    };
  });
}

/** Restores `planFile` from its backup, and returns the deviation for the next entry. */
export function restorePlan(
  { binnacle, restorablePlan, reading: { stored } }: LoadedRun,
  planFile: string,
): PendingItem {
  const backup = restorablePlan === planFile && stored && getPlanBackup(stored.copies);
  const bytes = backup && readBackup(backup);
  if (!bytes) throw new BinnacleError('no-plan-copy', `There is no valid backup of ${planFile}.`);
  mkdirSync(dirname(planFile), { recursive: true });
  writeFileSync(planFile, bytes, { flag: 'wx', mode: 0o600 });
  return { kind: 'deviation', text: getDocumentMessages(binnacle).planPutBack(planFile) };
}
