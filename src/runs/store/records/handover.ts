import type { Binnacle } from '../../../format/model';
import { computeChecksum } from '../../../platform/fs/checksum';
import { readRecords, serializeRecords } from '../../../platform/fs/records';
import { replaceFile } from '../../../platform/fs/write';
import { handoverSchema, type Handover, type HandoverState } from '../../model/handover';
import type { PendingItem } from '../../model/pending';
import { getPlanBackup } from '../backup/backup-files';
import { getLocalFile, type RunDirectory } from '../layout';
import type { StoredRun } from '../run-record';

export function getHandoverFile(directory: RunDirectory): string {
  return getLocalFile(directory, 'handover');
}

export function readHandover(directory: RunDirectory | undefined): Handover | undefined {
  return directory && readRecords(getHandoverFile(directory), handoverSchema).records[0];
}

export function saveHandover(directory: RunDirectory, handover: Handover): Promise<void> {
  return replaceFile(getHandoverFile(directory), serializeRecords([handover]));
}

/** Returns a hash of the binnacle, its plan and `pending`. */
export function computeRunContentHash(
  stored: StoredRun | undefined,
  binnacle: Binnacle,
  pending: readonly PendingItem[],
): string {
  return [
    computeChecksum(binnacle.text),
    stored && getPlanBackup(stored.copies)?.checksum,
    computeChecksum(JSON.stringify(pending)),
  ].join();
}

export function readHandoverState(
  stored: StoredRun | undefined,
  binnacle: Binnacle,
  pending: readonly PendingItem[],
  head: string | undefined,
): HandoverState | undefined {
  const handover = readHandover(stored);
  const sync = handover?.sync;
  const hasMoved = head !== undefined && sync?.head !== undefined && sync.head !== head;
  return (
    handover && { ...handover, hasChanged: hasMoved || sync?.mark !== computeRunContentHash(stored, binnacle, pending) }
  );
}
