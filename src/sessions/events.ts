import * as v from 'valibot';
import { intervalSchema, sessionSchema } from './session';

// The lines of a session's log. Property names are stored keys: an incompatible change needs a new log version.

const { context, briefedUpTo, lostBriefTo, worksAway, isUnhooked } = sessionSchema.entries;

/** What the session found when it read the worktree's run. `found` and `outlived` add to the earlier values. */
const arrivalSchema = v.object({
  ...v.pick(intervalSchema, ['entries', 'found', 'foundUpTo', 'isUntold']).entries,
  outlived: v.array(v.string()),
});

/** The fields of every event that locates the session in a worktree. */
const observationSchema = v.object({
  ...v.pick(sessionSchema, ['gitDir', 'agent', 'pid', 'processStart', 'isShared', 'transcript']).entries,
  at: v.number(),
  head: v.optional(v.string()),
  /** HEAD of the worktree that the session has just left. */
  exitHead: v.optional(v.string()),
  /** The state to start from if no earlier event gives one, or if `isRestart` is true. */
  initial: v.optional(sessionSchema),
  /** True if a new session reuses the id. */
  isRestart: v.optional(v.boolean()),
  arrival: v.optional(arrivalSchema),
});
const observed = observationSchema.entries;

export const eventSchema = v.variant('type', [
  v.object({ type: v.literal('turn-start'), ...observed }),
  // `firedAt` is the start time of the hook's process, which can precede events that are earlier in the log.
  v.object({ type: v.literal('turn-end'), ...observed, firedAt: v.number(), context }),
  v.object({ type: v.literal('commit'), ...observed, context, isWarning: v.boolean() }),
  v.object({ type: v.literal('subagent-commit'), ...observed }),
  v.object({ type: v.literal('brief'), ...observed, isCompaction: v.boolean(), briefedUpTo }),
  v.object({ type: v.literal('cwd-change'), ...observed }),
  v.object({ type: v.literal('context-reset'), ...observed, lostBriefTo }),
  v.object({ type: v.literal('tool-call'), ...observed, worksAway, isUnhooked }),
  v.object({ type: v.literal('end'), at: v.number(), head: observed.head, initial: observed.initial }),
  v.object({ type: v.literal('transcript-scan'), briefedUpTo }),
  v.object({ type: v.literal('prune'), gitDirs: v.array(v.string()) }),
  v.object({ type: v.literal('snapshot'), session: sessionSchema }),
]);

export type SessionEvent = v.InferOutput<typeof eventSchema>;
export type Observation = v.InferOutput<typeof observationSchema>;
export type Arrival = v.InferOutput<typeof arrivalSchema>;
