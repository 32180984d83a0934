import type { Arrival, Observation, SessionEvent } from './events';
import { advanceHead } from './head-ranges';
import { findInterval, type AgentSession, type HeadPosition, type WorktreeInterval } from './session';

export function createSession(id: string, gitDir: string, startedAt: number): AgentSession {
  return { id, gitDir, pid: 0, startedAt, seenAt: startedAt, ended: false, stays: [], outlived: [] };
}

/** Returns the state of session `id` after `event`. Does not modify `previous`. */
export function applyEvent(
  id: string,
  previous: AgentSession | undefined,
  event: SessionEvent,
): AgentSession | undefined {
  switch (event.type) {
    case 'snapshot':
      return event.session;
    case 'transcript-scan':
      return previous && { ...previous, briefedUpTo: event.briefedUpTo };
    case 'prune':
      return previous && { ...previous, stays: previous.stays.filter(({ gitDir }) => !event.gitDirs.includes(gitDir)) };
    case 'end': {
      const session = previous ?? event.initial;
      return session && { ...endTurn(session, { head: event.head, at: event.at }), ended: true, seenAt: event.at };
    }
  }

  const { gitDir, head, at } = event;
  const headPosition = { head, at };
  if (event.type === 'subagent-commit') {
    // The parent gets the commit, and stays in its own worktree.
    if (!previous) return undefined;
    return updateInterval(applyArrival(previous, event), gitDir, (interval) => ({
      ...advanceHead(previous, interval, headPosition, true),
      leftAt: previous.gitDir === gitDir ? undefined : at,
    }));
  }
  if (event.type === 'turn-end' && previous && previous.seenAt > event.firedAt) {
    // The client did not wait for this hook. It must not end a later turn, move the session or undo its end.
    const isSameTurn = (previous.turnSince ?? Infinity) <= event.firedAt;
    const session = isSameTurn ? endTurn(previous, previous.gitDir === gitDir ? headPosition : { at }) : previous;
    return { ...session, context: event.context ?? session.context };
  }

  const session = applyObservation(id, previous, event);
  switch (event.type) {
    case 'cwd-change':
      return session;
    case 'context-reset':
      return { ...session, lostBriefTo: event.lostBriefTo };
    case 'turn-start':
      // An interrupted turn has no `turn-end`.
      return {
        ...updateInterval(endTurn(session, headPosition), gitDir, () => ({ promptedAt: at, isUntold: false })),
        turnSince: at,
      };
    case 'turn-end':
      return { ...endTurn(session, headPosition), context: event.context ?? session.context };
    case 'commit':
      return {
        ...updateInterval(session, gitDir, (interval) => advanceHead(session, interval, headPosition, true)),
        context: event.context ?? session.context,
        wasWarned: event.isWarning || session.wasWarned,
      };
    case 'tool-call':
      return {
        ...updateInterval(session, gitDir, () => ({ isUntold: false })),
        worksAway: event.worksAway,
        isUnhooked: event.isUnhooked,
      };
    case 'brief':
      return {
        ...updateInterval(session, gitDir, ({ lastHead }) => ({
          lastHead: event.isCompaction ? lastHead : (lastHead ?? headPosition),
          isUntold: false,
        })),
        ...(event.isCompaction && { context: session.context && { ...session.context, used: 0 }, wasWarned: false }),
        lostBriefTo: undefined,
        briefedUpTo: event.briefedUpTo,
      };
  }
}

/** Returns session `id` as running in the process and the worktree of `observation`. */
export function applyObservation(
  id: string,
  previous: AgentSession | undefined,
  observation: Observation,
): AgentSession {
  const { gitDir, at, agent, pid, processStart, isShared, isRestart, initial } = observation;
  let session = (isRestart ? undefined : previous) ?? initial ?? createSession(id, gitDir, at);
  const hasMoved = session.gitDir !== gitDir;
  const exitPosition = { head: hasMoved ? observation.exitHead : observation.head, at };
  if (session.ended || session.pid !== pid) session = endTurn(session, exitPosition);
  if (hasMoved)
    session = updateInterval(session, session.gitDir, (interval) => ({
      ...advanceHead(session, interval, exitPosition),
      leftAt: at,
    }));
  return {
    ...updateInterval(applyArrival(session, observation), gitDir, ({ lastHead }) => ({
      leftAt: undefined,
      lastHead: hasMoved ? undefined : lastHead,
    })),
    ...{ gitDir, agent, pid, processStart, isShared, seenAt: at, ended: false },
    transcript: observation.transcript ?? session.transcript,
  };
}

/** Creates the interval in `gitDir` if there is none, and adds what `arrival` found. */
export function applyArrival(
  session: AgentSession,
  { gitDir, at, arrival }: { gitDir: string; at: number; arrival?: Arrival | undefined },
): AgentSession {
  const { found = [], outlived = [], ...initialFields } = arrival ?? {};
  const intervals = findInterval(session, gitDir)
    ? session.stays
    : [...session.stays, { ...initialFields, gitDir, arrivedAt: at, found: [] }];
  if (!arrival) return { ...session, stays: intervals };
  const merged = { ...session, stays: intervals, outlived: [...new Set([...session.outlived, ...outlived])] };
  return updateInterval(merged, gitDir, (interval) => {
    const existingShas = new Set(interval.found.map(({ sha }) => sha));
    return { found: [...interval.found, ...found.filter(({ sha }) => !existingShas.has(sha))] };
  });
}

function endTurn(session: AgentSession, headPosition: HeadPosition): AgentSession {
  const advanced = updateInterval(session, session.gitDir, (interval) => advanceHead(session, interval, headPosition));
  return { ...advanced, turnSince: undefined };
}

function updateInterval(
  session: AgentSession,
  gitDir: string,
  getChanges: (interval: WorktreeInterval) => Partial<WorktreeInterval>,
): AgentSession {
  const stays = session.stays.map((each) => (each.gitDir === gitDir ? { ...each, ...getChanges(each) } : each));
  return { ...session, stays };
}
