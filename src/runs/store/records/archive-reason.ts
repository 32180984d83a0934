import * as v from 'valibot';
import type { Lease } from '../../../platform/fs/lease';
import { readRecords, serializeRecords } from '../../../platform/fs/records';
import { replaceFile } from '../../../platform/fs/write';
import { getPortableFile, type RunDirectory } from '../layout';
import type { StoredRun } from '../run-record';

export const archiveReasonSchema = v.variant('how', [
  v.object({
    how: v.literal('clean'),
    on: v.string(),
    /** Cannot be computed again once the branch is deleted. */
    lostWork: v.optional(
      v.object({ codes: v.array(v.string()), lines: v.array(v.number()), commitLines: v.array(v.number()) }),
    ),
  }),
  v.object({ how: v.literal('abandon'), on: v.string(), why: v.string() }),
]);

/** Why a run was archived, and on which date, if that was recorded. */
export type ArchiveReason = v.InferOutput<typeof archiveReasonSchema>;

function getArchiveReasonFile(directory: RunDirectory): string {
  return getPortableFile(directory, 'ending');
}

export function readArchiveReason(stored: StoredRun | undefined): ArchiveReason | undefined {
  return stored?.archived ? readRecords(getArchiveReasonFile(stored), archiveReasonSchema).records[0] : undefined;
}

export function readAbandonReason(stored: StoredRun | undefined): string | undefined {
  const archiveReason = readArchiveReason(stored);
  return archiveReason?.how === 'abandon' ? archiveReason.why : undefined;
}

export async function writeArchiveReason(
  directory: RunDirectory,
  archiveReason: ArchiveReason | undefined,
  lease: Lease,
): Promise<void> {
  if (archiveReason) await replaceFile(getArchiveReasonFile(directory), serializeRecords([archiveReason]), { lease });
  else lease.removeFile(getArchiveReasonFile(directory));
}
