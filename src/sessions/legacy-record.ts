import * as v from 'valibot';
import { readJson } from '../platform/fs/files';
import { intervalSchema, sessionSchema, type AgentSession } from './session';

/** Reads the `<id>.json` of 0.1.0 or 0.2.0, which is the initial state for the session's log. */
export function readLegacyRecord(file: string): AgentSession | undefined {
  const time = v.optional(v.number());
  const schema = v.object({
    ...sessionSchema.entries,
    stays: v.optional(v.array(v.object({ ...intervalSchema.entries, sawMoveAt: time, committedAt: time }))),
    inherited: v.optional(v.array(v.string())),
  });
  const record = readJson(file, schema);
  if (!record) return undefined;
  const { inherited, stays: intervals, ...session } = record;
  // 0.1.0 stored one worktree for each session.
  if (!intervals) {
    const found = inherited?.map((sha) => ({ sha }));
    return found && { ...session, stays: [{ gitDir: session.gitDir, arrivedAt: session.seenAt, found }] };
  }
  // 0.2.0 stored when HEAD last moved, and not its value.
  const from = { at: session.startedAt };
  return {
    ...session,
    stays: intervals.map(({ sawMoveAt, committedAt, ...interval }) => ({
      ...interval,
      ranges: [
        ...(sawMoveAt ? [{ from, to: { at: sawMoveAt }, isCommit: false }] : []),
        ...(committedAt ? [{ from, to: { at: committedAt }, isCommit: true }] : []),
      ],
    })),
  };
}
