import type { Binnacle } from '../../format/model';
import type { Records } from '../../platform/fs/records';
import type { PendingItem } from '../model/pending';
import type { FingerprintStore, RewriteRecord } from '../reconcile/match/fingerprint';
import type { Backup } from './backup/backup-files';
import type { RunDirectory } from './layout';
import type { LastSeen } from './records/last-seen';

/** A run's stored data, independent of its on-disk format. */
export interface StoredRun extends RunDirectory {
  format: 1 | 2;
  /** Newest first. */
  copies: Backup[];
  archived: boolean;
  lastSeen: () => LastSeen;
  pending: (binnacle: Binnacle) => Records<PendingItem>;
  prints: () => FingerprintStore;
  fates: () => Records<[string, RewriteRecord]>;
}
