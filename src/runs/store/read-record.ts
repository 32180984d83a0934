import { existsSync } from 'node:fs';
import type { Checkout } from '../../git/checkout';
import { getBinnacleBackups, listBackups } from './backup/backup-files';
import { isFormat1, readFormat1 } from './format-1';
import { isNewerStore, listRunDirectories, type RunDirectory } from './layout';
import { openFingerprintStore } from './records/fingerprint-store';
import { getArchiveMarkerFile, readLastSeen } from './records/last-seen';
import { readPending } from './records/pending';
import { readRewriteMap } from './records/rewrite-map';
import type { StoredRun } from './run-record';

/** `activeFile` is the path of the run's binnacle, if the run is in a worktree. */
export function readStoredRun(directory: RunDirectory, activeFile?: string): StoredRun {
  if (isFormat1(directory)) return readFormat1(directory, activeFile);
  const { id, path } = directory;
  return {
    id,
    path,
    format: 2,
    copies: listBackups(directory),
    archived: existsSync(getArchiveMarkerFile(directory)),
    lastSeen: () => readLastSeen(directory),
    pending: (binnacle) => readPending(directory, binnacle),
    prints: () => openFingerprintStore(directory),
    fates: () => readRewriteMap(directory),
  };
}

/** Returns the runs that have a backup and whose id starts with `idPrefix`. */
export function listStoredRuns(repo: Checkout, idPrefix = ''): StoredRun[] {
  if (isNewerStore(repo)) return [];
  return listRunDirectories(repo)
    .filter(({ id }) => id.startsWith(idPrefix))
    .map((directory) => readStoredRun(directory))
    .filter(({ copies: backups }) => getBinnacleBackups(backups).length > 0);
}
