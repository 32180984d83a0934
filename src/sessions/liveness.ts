import { isCallingSession } from '../clients/registry';
import type { Checkout } from '../git/checkout';
import { isRunning } from '../platform/process/processes';
import { findInterval, type AgentSession, type Liveness, type WorktreeSession } from './session';

export function getLiveness({ id, pid, processStart, ended, isShared }: AgentSession): Liveness {
  if (ended) return 'over';
  // A sandboxed command cannot see the process of the session that runs it.
  if (isCallingSession(id)) return 'alive';
  if (!pid) return 'unknown';
  if (!isRunning(pid, processStart)) return 'over';
  return isShared ? 'unknown' : 'alive';
}

/** Returns those of `sessions` that have been in the checkout, each with its interval there and its liveness. */
export function listWorktreeSessions({ gitDir }: Checkout, sessions: readonly AgentSession[]): WorktreeSession[] {
  return sessions.flatMap((session) => {
    const interval = findInterval(session, gitDir);
    return interval ? { presence: session, stay: interval, liveness: getLiveness(session) } : [];
  });
}
