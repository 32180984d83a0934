import { BinnacleError } from '../common/errors';
import type { InactiveRun } from './store/inactive-runs';

/** The target of a command: a directory, and the run if the user specified one. */
export interface Scope {
  /** If an active run was specified, its worktree. */
  folder: string;
  id?: string | undefined;
  shelved?: InactiveRun | undefined;
}

/** Returns the directory, for commands that need a worktree or branch. Throws if the run is lost or archived. */
export function getActiveRunDirectory({ folder: directory, shelved: inactiveRun }: Scope): string {
  if (inactiveRun)
    throw new BinnacleError('run-shelved', `Run ${inactiveRun.id} is ${inactiveRun.place}.`, { id: inactiveRun.id });
  return directory;
}
