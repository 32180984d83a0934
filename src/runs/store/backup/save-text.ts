import type { Binnacle } from '../../../format/model';
import { isUnreadable, parseBinnacle } from '../../../format/parse/binnacle';
import type { Checkout } from '../../../git/checkout';
import { tryReadStateFile } from '../../../platform/fs/files';
import type { Lease } from '../../../platform/fs/lease';
import type { FileSnapshot } from '../../load/read-file';
import { upgradeFormat1 } from '../format-1';
import { allocateRunDirectory, isInitializedRun } from '../identity';
import { linkRun, readLinkedRun, type RunDirectory } from '../layout';
import { readStoredRun } from '../read-record';
import { logStoreError } from '../records/error-log';
import { getArchiveMarkerFile, markArchived } from '../records/last-seen';
import { hasJournal, readPending, saveCorruptPending, writePending } from '../records/pending';
import type { StoredRun } from '../run-record';
import { addBackup, getBinnacleBackups, listBackups, pruneBackups, type Backup } from './backup-files';
import { saveMaskedRemovedText, saveRemovedEntries } from './removed-text';

/** Returns true if the store lacks part of the snapshot or needs a repair. */
export function needsSaving({ raw, stored, isBackedUp, corruptBackups: damaged }: FileSnapshot): boolean {
  if (isUnreadable(raw)) return false;
  if (!stored) return isInitializedRun(raw);
  const isHealthy = stored.format === 2 && !stored.archived && damaged.length === 0;
  return !isBackedUp || !isHealthy || hasJournal(stored) || stored.pending(raw).damaged;
}

/** Stores the binnacle's text, and creates its run if it has none. The caller must hold the lock. */
export async function saveBinnacleText(
  checkout: Checkout,
  fileSnapshot: FileSnapshot,
  lease: Lease,
): Promise<FileSnapshot> {
  const { raw, binnacle, baseline, replaced } = fileSnapshot;
  if (replaced?.done) await markArchived(await upgradeStoredRun(replaced.stored, lease), lease);
  const directory = fileSnapshot.stored
    ? await upgradeStoredRun(fileSnapshot.stored, lease)
    : allocateRunDirectory(checkout, binnacle);
  if (readLinkedRun(checkout)?.id !== directory.id) await linkRun(checkout, directory, lease);
  lease.removeFile(getArchiveMarkerFile(directory));

  if (!fileSnapshot.isBackedUp) {
    const [latest] = getBinnacleBackups(listBackups(directory));
    const altered = latest?.kind === 'altered' ? latest : undefined;
    const superseded = [baseline, altered && parseUnverifiedBackup(altered)];
    for (const previous of superseded)
      if (previous) await saveRemovedEntries(directory, previous, [raw, binnacle], lease);
    if (binnacle.text !== baseline?.text) await addBackup(directory, 'binnacle', binnacle.text, lease);
    if (binnacle !== raw) await addBackup(directory, 'altered', raw.text, lease);
    else if (altered) lease.removeFile(altered.file);
  }
  for (const backup of fileSnapshot.corruptBackups) {
    await saveRemovedEntries(directory, parseUnverifiedBackup(backup), [raw, binnacle], lease);
    lease.removeFile(backup.file);
    await logStoreError(checkout, `A copy of run ${directory.id} was damaged, and was replaced.`);
  }
  pruneBackups(directory);
  await repairPending(checkout, directory, raw, lease);
  return {
    ...fileSnapshot,
    stored: readStoredRun(directory),
    // A canonical document without a status may have inherited that from `raw`, so its text is parsed again.
    baseline: binnacle.status || binnacle === raw ? binnacle : parseBinnacle(binnacle.text),
    corruptBackups: [],
    replaced: undefined,
    isBackedUp: true,
  };
}

export async function upgradeStoredRun(stored: StoredRun, lease: Lease): Promise<StoredRun> {
  if (stored.format === 2) return stored;
  await upgradeFormat1(stored, lease);
  return readStoredRun(stored);
}

function parseUnverifiedBackup({ file }: Backup): Binnacle {
  return parseBinnacle(tryReadStateFile(file) ?? '');
}

/** Resolves a journal left by a crash, and removes corrupt records. */
async function repairPending(
  checkout: Checkout,
  directory: RunDirectory,
  binnacle: Binnacle,
  lease: Lease,
): Promise<void> {
  const { records, damaged } = readPending(directory, binnacle);
  if (damaged) {
    const file = await saveCorruptPending(directory, lease);
    const remainderHint = file ? ` What is left of it is in ${file}` : '';
    await logStoreError(
      checkout,
      `What run ${directory.id} had waiting for its next entry was damaged.${remainderHint}`,
    );
  }
  if (damaged || hasJournal(directory)) await writePending(directory, records, lease);
}

/** Makes `raw` the only backup. An older one would revert the accepted change if the newest became corrupt. */
export async function acceptRawText(stored: StoredRun, { raw, binnacle }: FileSnapshot, lease: Lease): Promise<void> {
  await saveMaskedRemovedText(stored, binnacle, raw, lease);
  await addBackup(stored, 'binnacle', raw.text, lease);
  for (const { file } of getBinnacleBackups(stored.copies).reverse()) lease.removeFile(file);
}
