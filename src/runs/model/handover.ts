import * as v from 'valibot';

const syncSchema = v.object({
  /** The commit of the run's data on the remote, and the branch's tip there. */
  commit: v.string(),
  head: v.optional(v.string()),
  /** The content hash of the local data at that time. Empty if a conflict was resolved for the local side. */
  mark: v.string(),
  how: v.picklist(['pushed', 'pulled']),
  at: v.number(),
});

/** The local record of a run's state on a remote. */
export const handoverSchema = v.object({
  remote: v.string(),
  /** The run's name on the remote, which is the same on every machine. */
  name: v.string(),
  /** The last push or pull. */
  sync: v.optional(syncSchema),
  /** The run's previous data commits. A second remote may still be at one of them. */
  earlier: v.optional(v.array(v.string())),
  /** A push with an unknown outcome, which may have succeeded. */
  sending: v.optional(syncSchema),
  /** The sender of the last handover received. */
  received: v.optional(v.object({ remote: v.string(), from: v.string(), at: v.number() })),
  /** Set on the archived losing side of a conflict: the remote's commit when that side was saved. */
  sideAt: v.optional(v.string()),
});

export type SyncRecord = v.InferOutput<typeof syncSchema>;
export type Handover = v.InferOutput<typeof handoverSchema>;

export interface HandoverState extends Handover {
  /** True if the run's data or branch has changed locally since the last push or pull. */
  hasChanged: boolean;
}
