import { existsSync } from 'node:fs';
import * as v from 'valibot';
import type { Binnacle } from '../../../format/model';
import { computeChecksum } from '../../../platform/fs/checksum';
import { tryReadStateFile } from '../../../platform/fs/files';
import type { Lease } from '../../../platform/fs/lease';
import { readRecords, serializeRecords, type Records } from '../../../platform/fs/records';
import { replaceFile } from '../../../platform/fs/write';
import { pendingSchema, type PendingItem } from '../../model/pending';
import { saveRemovedText } from '../backup/removed-text';
import { getPortableFile, type RunDirectory } from '../layout';

// Two files cannot be replaced atomically, so a change to both the binnacle and its pending items first writes a
// journal. The binnacle's rename is the commit point: after a crash, the journal applies only if the binnacle contains
// the change.

const journalSchema = v.object({
  before: v.string(),
  after: v.string(),
  mark: v.string(),
  pending: v.array(pendingSchema),
});

export const getPendingFile = (directory: RunDirectory): string => getPortableFile(directory, 'pending');
const getJournalFile = (directory: RunDirectory): string => getPortableFile(directory, 'journal');

/** Returns the entry count and `last_updated`, which identify a change and which manual edits rarely alter. */
function getChangeMarker({ entries, frontmatter }: Binnacle): string {
  return `${entries.length} ${frontmatter?.fields.get('last_updated')?.value ?? ''}`;
}

/** Returns the pending items that correspond to this version of `binnacle`. */
export function readPending(directory: RunDirectory, binnacle: Binnacle): Records<PendingItem> {
  const [journal] = readRecords(getJournalFile(directory), journalSchema).records;
  const checksum = journal && computeChecksum(binnacle.text);
  if (
    journal &&
    (checksum === journal.after || (checksum !== journal.before && getChangeMarker(binnacle) === journal.mark))
  )
    return { records: journal.pending, damaged: false };
  return readRecords(getPendingFile(directory), pendingSchema);
}

export function hasJournal(directory: RunDirectory): boolean {
  return existsSync(getJournalFile(directory));
}

export function writeJournal(
  directory: RunDirectory,
  before: Binnacle,
  after: Binnacle,
  pending: readonly PendingItem[],
  lease: Lease,
): Promise<void> {
  const journal = {
    before: computeChecksum(before.text),
    after: computeChecksum(after.text),
    mark: getChangeMarker(after),
    pending,
  };
  return replaceFile(getJournalFile(directory), serializeRecords([journal]), { lease });
}

/** Also deletes any journal. */
export async function writePending(
  directory: RunDirectory,
  pending: readonly PendingItem[],
  lease: Lease,
): Promise<void> {
  if (pending.length > 0) await replaceFile(getPendingFile(directory), serializeRecords(pending), { lease });
  else lease.removeFile(getPendingFile(directory));
  lease.removeFile(getJournalFile(directory));
}

/** Saves the corrupt file, which may still be human-readable and has no other backup. */
export function saveCorruptPending(directory: RunDirectory, lease: Lease): Promise<string | undefined> {
  return saveRemovedText(directory, [tryReadStateFile(getPendingFile(directory)) ?? ''].filter(Boolean), lease);
}
