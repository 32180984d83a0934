import { existsSync } from 'node:fs';
import { createDocumentPair, type DocumentPair } from '../../format/lint/canonical';
import { findImmutabilityViolations, isMalformed } from '../../format/lint/immutability';
import type { Binnacle } from '../../format/model';
import { createUnreadableBinnacle, parseBinnacle } from '../../format/parse/binnacle';
import { listCheckouts, type Checkout } from '../../git/checkout';
import { getBinnacleLocation } from '../location';
import { getBinnacleBackups, readBackup, type Backup } from './backup/backup-files';
import { readLinkedRun, type RunDirectory } from './layout';
import { listStoredRuns, readStoredRun } from './read-record';
import type { StoredRun } from './run-record';

/** A lost or archived run, which exists only as a backup. */
export interface InactiveRun extends DocumentPair {
  id: string;
  place: 'lost' | 'archived';
  file: string;
  worktree: string;
  branch: string | undefined;
  /** True if the newest backup is corrupt, so the document is an older backup or is unreadable. */
  damaged: boolean;
  stored: StoredRun;
}

export function getActiveRunIds(checkouts: readonly Checkout[]): Set<string | undefined> {
  return new Set(
    checkouts.filter((each) => existsSync(getBinnacleLocation(each).file)).map((each) => readLinkedRun(each)?.id),
  );
}

export function findRunWorktree(repo: Checkout, id: string): Checkout | undefined {
  return listCheckouts(repo).find((checkout) => getActiveRunIds([checkout]).has(id));
}

/** Lost runs first, then the archive. */
export function listInactiveRuns(
  repo: Checkout,
  activeIds = getActiveRunIds(listCheckouts(repo)),
  includeArchived = true,
): InactiveRun[] {
  return listStoredRuns(repo)
    .filter(({ id, archived }) => !activeIds.has(id) && (includeArchived || !archived))
    .map(toInactiveRun)
    .sort((a, b) => Number(a.place === 'archived') - Number(b.place === 'archived'));
}

export function toInactiveRun(stored: StoredRun): InactiveRun {
  const backup = readLatestValidBackup(stored);
  const { worktree = backup.binnacle.worktree ?? '', branch = backup.binnacle.branch } = stored.lastSeen();
  return { id: stored.id, place: stored.archived ? 'archived' : 'lost', ...backup, worktree, branch, stored };
}

/** Prefers the newest well-formed backup, since the latest may contain the damage that the user wants to undo. */
export function readLatestValidBackup(stored: StoredRun): DocumentPair & Pick<InactiveRun, 'file' | 'damaged'> {
  const backups = getBinnacleBackups(stored.copies);
  let damaged = false;
  let best: (DocumentPair & { file: string }) | undefined;
  for (const backup of backups) {
    const raw = parseFirstValidCopy([backup]);
    if (raw && !isMalformed(raw)) {
      const baseline = backup.kind === 'altered' ? parseFirstValidCopy(backups.slice(1)) : undefined;
      const changes = baseline && findImmutabilityViolations(baseline, raw, () => false);
      return { ...createDocumentPair(raw, baseline, changes), file: backup.file, damaged };
    }
    damaged ||= !raw;
    best ??= raw && { ...createDocumentPair(raw), file: backup.file };
  }
  const file = backups[0]?.file ?? '';
  return {
    ...(best ?? { ...createDocumentPair(createUnreadableBinnacle(`Its copy is damaged: ${file}`)), file }),
    damaged,
  };
}

function parseFirstValidCopy(backups: readonly Backup[]): Binnacle | undefined {
  for (const backup of backups) {
    const bytes = readBackup(backup);
    if (bytes) return parseBinnacle(bytes.toString());
  }
  return undefined;
}

/** Returns the run linked to a worktree that has no binnacle, unless that run is archived. */
export function findLostRun(checkout: Checkout): RunDirectory | undefined {
  const directory = readLinkedRun(checkout);
  const stored = directory && readStoredRun(directory);
  return stored && !stored.archived && stored.copies.length > 0 ? stored : undefined;
}
