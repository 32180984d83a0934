import { formatLocalDate } from '../common/dates';
import { BinnacleError } from '../common/errors';
import { normalizeDraftText } from '../format/draft/drafts';
import { getRepoOrThrow } from '../git/checkout';
import { resolveActiveTarget } from '../runs/load/find';
import { listInactiveRunActions } from '../runs/model/preconditions';
import type { Scope } from '../runs/scope';
import { archiveFromWorktree, archiveInactiveRun } from '../runs/store/lifecycle';
import type { ArchiveReason } from '../runs/store/records/archive-reason';

/** Archives the run as abandoned, and returns its id. Its worktree and its branch are preserved. */
export async function abandonRun(scope: Scope, rawInput: string): Promise<string> {
  const reason = normalizeDraftText(rawInput);
  if (!reason) throw new BinnacleError('empty-text', 'The reason is empty: say why the run is given up.');
  return archiveRun(scope, { how: 'abandon', on: formatLocalDate(), why: reason });
}

/** Archives an active or lost run, and returns its id. Throws `nothing-to-do` if it is already archived. */
export async function archiveRun(scope: Scope, archiveReason?: ArchiveReason): Promise<string> {
  const { shelved: inactiveRun } = scope;
  if (!inactiveRun) return archiveFromWorktree(resolveActiveTarget(scope), archiveReason);
  if (!listInactiveRunActions(inactiveRun.place).includes('archive'))
    throw new BinnacleError('nothing-to-do', `Run ${inactiveRun.id} is already archived.`);
  await archiveInactiveRun(getRepoOrThrow(scope.folder), inactiveRun.id, archiveReason);
  return inactiveRun.id;
}
