import * as v from 'valibot';
import { formatUtcTimestamp } from '../../../common/dates';
import type { Lease } from '../../../platform/fs/lease';
import { readRecords, serializeRecords } from '../../../platform/fs/records';
import { replaceFile } from '../../../platform/fs/write';
import { getLocalFile, type RunDirectory } from '../layout';
import { shaSchema } from './rewrite-map';

/** The last observed worktree and refs of a run on this machine. */
export const lastSeenSchema = v.object({
  worktree: v.optional(v.string()),
  branch: v.optional(v.string()),
  head: v.optional(shaSchema),
  baseTips: v.optional(v.array(shaSchema)),
  forkPoints: v.optional(v.array(shaSchema)),
  unlogged: v.optional(v.array(shaSchema)),
});
export type LastSeen = v.InferOutput<typeof lastSeenSchema>;

export function readLastSeen(directory: RunDirectory): LastSeen {
  return readRecords(getLocalFile(directory, 'last-seen'), lastSeenSchema).records[0] ?? {};
}

/** Merges the defined fields of `seen` into the record. Needs no lock: concurrent writers observe the same state. */
export async function updateLastSeen(directory: RunDirectory, seen: LastSeen): Promise<void> {
  const previous = readLastSeen(directory);
  const text = serializeRecords([v.parse(lastSeenSchema, { ...previous, ...JSON.parse(JSON.stringify(seen)) })]);
  if (text !== serializeRecords([previous]))
    await replaceFile(getLocalFile(directory, 'last-seen'), text, { disposable: true });
}

/** Path of the `archived` marker. Only its existence is checked, so corrupt contents cannot unarchive the run. */
export function getArchiveMarkerFile(directory: RunDirectory): string {
  return getLocalFile(directory, 'archived');
}

export function markArchived(directory: RunDirectory, lease: Lease): Promise<void> {
  return replaceFile(getArchiveMarkerFile(directory), `${formatUtcTimestamp()}\n`, { lease });
}
