import * as v from 'valibot';

// Property names are stored keys. Times are in milliseconds, except `authoredAt`, which git gives in seconds.

/** The result of `readHead` at time `at`. `head` is absent if it was not observed. */
const headPositionSchema = v.object({ head: v.optional(v.string()), at: v.number() });

export const intervalSchema = v.object({
  /** Identifies the worktree, also after a move. */
  gitDir: v.string(),
  arrivedAt: v.number(),
  leftAt: v.optional(v.number()),
  /** The run's count of written entries on arrival. */
  entries: v.optional(v.number()),
  /** Unlogged commits that the session did not make. `entries` is the run's entry count when each was found. */
  found: v.array(v.object({ sha: v.string(), authoredAt: v.optional(v.number()), entries: v.optional(v.number()) })),
  /** Set if git was unavailable on arrival: commits authored up to this time count as `found`. */
  foundUpTo: v.optional(v.number()),
  promptedAt: v.optional(v.number()),
  /** The latest moves of HEAD during the session's turns. `isCommit` is true if it was seen to run the commit. */
  ranges: v.optional(v.array(v.object({ from: headPositionSchema, to: headPositionSchema, isCommit: v.boolean() }))),
  /** The start of the next range. */
  lastHead: v.optional(headPositionSchema),
  /** True if it entered by `cd` and has had neither a brief nor a prompt here. */
  isUntold: v.optional(v.boolean()),
});

/** The state of an agent's session: the fold of its events. */
export const sessionSchema = v.object({
  id: v.string(),
  /** The client's name. Absent in a 0.1.0 record. */
  agent: v.optional(v.string()),
  /** The current or last worktree. */
  gitDir: v.string(),
  /** Zero if unknown. */
  pid: v.pipe(v.number(), v.minValue(0)),
  /** Distinguishes the process from a later one with the same pid. */
  processStart: v.optional(v.string()),
  /** True if the process serves many sessions, so that only its exit is conclusive. */
  isShared: v.optional(v.boolean()),
  /** True if the MCP server reports the session, because no hook does. */
  isUnhooked: v.optional(v.boolean()),
  /** Set if its hooks report the checkout `from`, but its tool calls target `folder`. */
  worksAway: v.optional(v.object({ from: v.string(), folder: v.string() })),
  startedAt: v.optional(v.number(), 0),
  seenAt: v.number(),
  ended: v.boolean(),
  /** Set from a prompt until its turn ends. */
  turnSince: v.optional(v.number()),
  /** One interval for each worktree that it has entered. */
  stays: v.array(intervalSchema),
  /** The keys of ended sessions whose commits are already in `found`. */
  outlived: v.optional(v.array(v.string()), []),
  transcript: v.optional(v.string()),
  /** The transcript's size at the last brief, or at the last scan that found no compaction. */
  briefedUpTo: v.optional(v.number()),
  /** The context reset for which a brief is still due. */
  lostBriefTo: v.optional(v.picklist(['clear', 'compact'])),
  /** `size` is the token count at which the client compacts, and `window` the limit that it reported for `model`. */
  context: v.optional(
    v.object({ used: v.number(), size: v.number(), window: v.optional(v.number()), model: v.optional(v.string()) }),
  ),
  /** True if it was warned about its context usage since the last compaction. */
  wasWarned: v.optional(v.boolean()),
});

export type AgentSession = v.InferOutput<typeof sessionSchema>;
export type WorktreeInterval = v.InferOutput<typeof intervalSchema>;
export type HeadPosition = v.InferOutput<typeof headPositionSchema>;
export type ContextUsage = NonNullable<AgentSession['context']>;
export type Liveness = 'alive' | 'unknown' | 'over';

/** A session with its interval in one worktree. */
export interface WorktreeSession {
  presence: AgentSession;
  stay: WorktreeInterval;
  liveness: Liveness;
}

/** The context usage, in percent, from which a session should close. */
export const contextThresholdPercent = 80;

export function getContextUsagePercent({ used, size }: ContextUsage): number {
  return Math.min(Math.round((100 * used) / size), 100);
}

/** Includes `pid`, because a resumed session keeps its id in another process. */
export function getSessionKey({ id, pid }: AgentSession): string {
  return `${id} ${pid}`;
}

export function findInterval({ stays: intervals }: AgentSession, gitDir: string): WorktreeInterval | undefined {
  return intervals.find((interval) => interval.gitDir === gitDir);
}

export function isSessionInWorktree({ presence: session, stay: interval }: WorktreeSession): boolean {
  return session.gitDir === interval.gitDir;
}
