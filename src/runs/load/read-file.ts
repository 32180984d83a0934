import { basename } from 'node:path';
import { getErrorMessage } from '../../common/errors';
import { createDocumentPair, type DocumentPair } from '../../format/lint/canonical';
import type { Binnacle } from '../../format/model';
import { createUnreadableBinnacle, parseBinnacle } from '../../format/parse/binnacle';
import { decodeText } from '../../platform/fs/files';
import { findForbiddenEdits, readBinnacleBytes, type Location } from '../location';
import { getBinnacleBackups, readBackup, type Backup } from '../store/backup/backup-files';
import { readCache } from '../store/cache/cache';
import type { RunParseCache } from '../store/cache/parse-cache';
import { findMatchingStoredRun, hasSameOrigin, isInitializedRun, isOverwritten } from '../store/identity';
import { readLatestValidBackup } from '../store/inactive-runs';
import { isNewerStore, readLinkedRun } from '../store/layout';
import { readStoredRun } from '../store/read-record';
import type { StoredRun } from '../store/run-record';

/** A binnacle file's contents, with its run's state in the store. */
export interface FileSnapshot extends DocumentPair {
  location: Location;
  /** Undefined if the store has no run for this file yet. */
  stored: StoredRun | undefined;
  /** The newest backup that passes its checksum. */
  baseline: Binnacle | undefined;
  /** The backups newer than `baseline`, which failed their checksum. */
  corruptBackups: Backup[];
  /** The run whose binnacle this file overwrote. */
  replaced?: { stored: StoredRun; done: boolean } | undefined;
  /** True if the store has a backup of exactly this text, and the worktree is linked to that run. */
  isBackedUp: boolean;
  /** The cached parse results, if they were computed from exactly this text. */
  digest?: RunParseCache | undefined;
  /** The error message, if a backup was attempted and failed. */
  backupError?: string | undefined;
}

/**
 * Reads the binnacle at `location`, and writes nothing. Returns undefined if it does not exist. A document in `parsed`
 * is reused if its text matches.
 */
export function readFileSnapshot(
  location: Location,
  parsed: readonly (Binnacle | undefined)[] = [],
): FileSnapshot | undefined {
  const { file, checkout } = location;
  const hasStore = checkout !== undefined && !isNewerStore(checkout);
  const linkedRun = hasStore ? readLinkedRun(checkout) : undefined;
  // Read the backup first: a file newer than its backup is normal, but the reverse would look like a deletion.
  const linkedVersion = linkedRun && findLatestValidVersion(readStoredRun(linkedRun, file));

  const parseText = (text: string, cache?: RunParseCache): Binnacle =>
    parsed.find((each) => each?.text === text) ?? parseBinnacle(text, cache);
  let bytes: Buffer | undefined;
  let raw: Binnacle;
  let parseCache: RunParseCache | undefined;
  try {
    bytes = readBinnacleBytes(location);
    if (!bytes) return undefined;
    parseCache =
      linkedVersion?.copy && linkedVersion.version?.equals(bytes)
        ? readParseCache(linkedVersion.stored, linkedVersion.copy)
        : undefined;
    raw = parseText(decodeText(bytes, file), parseCache);
  } catch (error) {
    return {
      ...createUnstoredSnapshot(location, createDocumentPair(createUnreadableBinnacle(getErrorMessage(error)))),
      stored: linkedVersion?.stored,
    };
  }

  const compareWithBackup = ({ stored, damaged: corruptBackups, version }: ValidVersion): FileSnapshot => {
    const baseline = version && (version.equals(bytes) ? raw : parseText(version.toString()));
    const pair = createDocumentPair(raw, baseline, baseline && findForbiddenEdits(location, baseline, raw));
    const [latest] = getBinnacleBackups(stored.copies);
    const altered = latest?.kind === 'altered' ? latest : undefined;
    const hasTextBackup = pair.binnacle === raw ? !altered : altered && readBackup(altered)?.equals(bytes);
    const isBackedUp =
      Boolean(hasTextBackup) && baseline?.text === pair.binnacle.text && stored === linkedVersion?.stored;
    return {
      ...createUnstoredSnapshot(location, pair),
      stored,
      baseline,
      corruptBackups,
      isBackedUp,
      digest: parseCache,
    };
  };
  const fileSnapshot = linkedVersion && compareWithBackup(linkedVersion);
  if (fileSnapshot && (!fileSnapshot.baseline || hasSameOrigin(fileSnapshot.baseline, raw))) return fileSnapshot;

  const original = hasStore && isInitializedRun(raw) ? findMatchingStoredRun({ file, checkout }, raw) : undefined;
  const matchesOriginal = original !== undefined && readLatestValidBackup(original).raw.text === raw.text;
  if (fileSnapshot?.baseline && !matchesOriginal && !isOverwritten(fileSnapshot.baseline, raw)) return fileSnapshot;
  return {
    ...(original
      ? compareWithBackup(findLatestValidVersion(original))
      : createUnstoredSnapshot(location, createDocumentPair(raw))),
    replaced: linkedVersion && { stored: linkedVersion.stored, done: fileSnapshot?.baseline?.status === 'done' },
  };
}

export function createUnstoredSnapshot(
  { file, checkout }: Location,
  { raw, binnacle, toRawLine }: DocumentPair,
): FileSnapshot {
  const location = { file, checkout };
  return {
    location,
    raw,
    binnacle,
    toRawLine,
    stored: undefined,
    baseline: undefined,
    corruptBackups: [],
    isBackedUp: false,
  };
}

/** Returns the file name of the backup whose text equals the snapshot's, if any. */
export function getCurrentBackupName({ stored, isBackedUp }: FileSnapshot): string | undefined {
  const [backup] = stored?.format === 2 && isBackedUp ? getBinnacleBackups(stored.copies) : [];
  return backup && basename(backup.file);
}

interface ValidVersion {
  stored: StoredRun;
  copy?: Backup;
  version: Buffer | undefined;
  damaged: Backup[];
}

function findLatestValidVersion(stored: StoredRun): ValidVersion {
  const corruptBackups: Backup[] = [];
  for (const backup of stored.copies.filter(({ kind }) => kind === 'binnacle')) {
    const version = readBackup(backup);
    if (version) return { stored, copy: backup, version, damaged: corruptBackups };
    corruptBackups.push(backup);
  }
  return { stored, version: undefined, damaged: corruptBackups };
}

function readParseCache(stored: StoredRun, { file }: Backup): RunParseCache | undefined {
  const cached = readCache(stored, 'digest');
  return cached?.copy === basename(file) ? cached : undefined;
}
