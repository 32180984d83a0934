import type { Caller } from '../agent/hooks/event';
import { observeSession, recordEvent } from '../agent/hooks/session-tracker';
import type { Client } from '../clients/client';
import { findClient } from '../clients/registry';
import { ignoreExpectedErrors } from '../common/errors';
import { getNestedValue } from '../common/json-access';
import { findCheckout, listCheckouts, type Checkout } from '../git/checkout';
import { loadRun } from '../runs/load/load-run';
import { pruneEndedSessions } from '../runs/store/records/agent-sessions';
import { readDrivenSession } from '../runs/store/records/drive';
import { getLiveness } from '../sessions/liveness';
import { listSessions } from '../sessions/log';
import type { AgentSession } from '../sessions/session';
import { hasBinnacleFile } from './workspace-roots';

// Identifies the session behind a tool call. The server records sessions that no hook reports, because their commits
// would otherwise be attributed to an interrupted session.

const startedAt = Date.now();

export interface CallingSession {
  id: string;
  /** The checkout that its hooks last reported. Undefined unless the session was identified with certainty. */
  folder: string | undefined;
  /** Records that the session is active in the run at `directory`. */
  worksIn: (directory: string) => Promise<void>;
}

/** `client` is undefined for an agent that has no hooks at all. */
export function resolveCallingSession(
  directory: string,
  agent: string,
  client: Client | undefined,
  meta: unknown,
): CallingSession {
  const driveSession = readDrivenSession(directory);
  if (driveSession) return { id: driveSession.id, folder: undefined, worksIn: () => Promise.resolve() };
  const checkout = findCheckout(directory);
  const hookedSessions = (checkout && client ? listSessions(checkout) : []).filter(
    (each) => !each.isUnhooked && findClient(each.agent) === client && getLiveness(each) !== 'over',
  );
  const id = client?.sessionField && getNestedValue(meta, client.sessionField);
  const exactMatch = hookedSessions.find((each) => (id ? each.id === id : each.pid === process.ppid && !each.isShared));
  const session = id ? exactMatch : (exactMatch ?? hookedSessions.find(({ pid }) => pid === 0 || pid === process.ppid));
  if (!checkout || !session) return createUnhookedSession(agent);
  return {
    id: session.id,
    folder: exactMatch && listCheckouts(checkout).find(({ gitDir }) => gitDir === exactMatch.gitDir)?.root,
    async worksIn(target) {
      const targetCheckout = findCheckout(target);
      if (
        !client?.hasFixedCwd ||
        !targetCheckout ||
        targetCheckout.gitDir === session.gitDir ||
        hasBinnacleFile(directory)
      )
        return;
      const caller = {
        agent,
        sessionId: session.id,
        process: { pid: session.pid, isShared: session.isShared ?? false },
      };
      await recordToolCall(targetCheckout, caller, {
        worksAway: { from: checkout.gitDir, folder: targetCheckout.root },
      });
    },
  };
}

function createUnhookedSession(agent: string): CallingSession {
  // One server may serve many chats.
  const caller = { agent, sessionId: `mcp-${process.pid}-${startedAt}`, process: { pid: process.pid, isShared: true } };
  return {
    id: caller.sessionId,
    folder: undefined,
    async worksIn(target) {
      const targetCheckout = findCheckout(target);
      if (targetCheckout) await recordToolCall(targetCheckout, caller, { isUnhooked: true });
    },
  };
}

async function recordToolCall(
  checkout: Checkout,
  caller: Caller,
  fields: Pick<AgentSession, 'worksAway' | 'isUnhooked'>,
): Promise<void> {
  if (!hasBinnacleFile(checkout.root)) return;
  const { observation } = await observeSession(checkout, caller, { startedAt, read: loadRun });
  await recordEvent(checkout, caller.sessionId, { type: 'tool-call', ...observation, ...fields });
  await ignoreExpectedErrors(() => pruneEndedSessions(checkout));
}
