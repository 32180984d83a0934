import { isExpectedError, toBinnacleError, type BinnacleError } from '../../common/errors';
import { findNotePaths } from '../../notes/note-paths';
import { assertNotesUnchanged } from '../../notes/preconditions';
import { getRunOrThrow, loadRun } from '../../runs/load/load-run';
import { assertPlanUnchanged } from '../../runs/model/draft-preconditions';
import { assertActionAllowed } from '../../runs/model/preconditions';
import { getSessionToClose } from '../../workflow/entries/close';
import type { RunsModel } from '../state/runs-model';
import { isRunDraftTarget, resolveDraftRunTarget, type DraftTarget } from './draft-target';

/** Returns the error that any submission for `draftTarget` would get because its run or ticket changed. */
export async function checkDraftPreconditions(
  runs: RunsModel,
  draftTarget: DraftTarget,
  { fresh: shouldReload = false } = {},
): Promise<BinnacleError | undefined> {
  try {
    if (draftTarget.kind === 'ticket') assertNotesUnchanged(await findNotePaths(draftTarget.folder), draftTarget.basis);
    if (!isRunDraftTarget(draftTarget)) return undefined;
    const target = resolveDraftRunTarget(draftTarget);
    if (shouldReload) await runs.refreshRuns(target.file);
    const git = { skipReason: 'the run is not in this window' };
    const run = getRunOrThrow(
      runs.findRunByFile(target.file) ?? (await loadRun(target, { git, backup: false })),
      target,
    );
    if (draftTarget.kind === 'close') return void getSessionToClose(run, draftTarget);
    assertActionAllowed(run, draftTarget.kind);
    assertPlanUnchanged(run.binnacle, draftTarget.kind, draftTarget.basis);
    return undefined;
  } catch (error) {
    if (!isExpectedError(error)) throw error;
    return toBinnacleError(error);
  }
}
