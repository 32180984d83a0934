import { rmSync } from 'node:fs';
import { computeChecksum } from '../../../platform/fs/checksum';
import { getFileSize, listDirectory, tryReadStateBytes } from '../../../platform/fs/files';
import type { Lease } from '../../../platform/fs/lease';
import { replaceFile } from '../../../platform/fs/write';
import { getPortableFile, type RunDirectory } from '../layout';

/**
 * A `binnacle` backup contains no forbidden change, so it can be used to revert one. An `altered` backup is the raw
 * file while it contains such changes.
 */
export type BackupKind = 'binnacle' | 'altered' | 'plan';

/** A Markdown file. Its checksum is in its file name, so that one rename writes both atomically. */
export interface Backup {
  kind: BackupKind;
  file: string;
  /** The sequence number among the run's backups. */
  number: number;
  /** Undefined in format 1. */
  checksum: string | undefined;
}

const maxVersionCount = 20;
const extraBudgetBytes = 512 * 1024;

/** Newest first. */
export function listBackups(directory: RunDirectory): Backup[] {
  return listDirectory(getPortableFile(directory))
    .flatMap((name) => {
      const [, kind, number, checksum] = /^(binnacle|altered|plan)-(\d+)-([\da-f]{8})\.md$/.exec(name) ?? [];
      return kind
        ? { kind: kind as BackupKind, file: getPortableFile(directory, name), number: Number(number), checksum }
        : [];
    })
    .sort((a, b) => b.number - a.number);
}

/** Returns the backups that a lost run can be restored from, in order of preference. */
export function getBinnacleBackups(backups: readonly Backup[]): Backup[] {
  return backups.filter(({ kind }) => kind !== 'plan').filter(({ kind }, index) => kind === 'binnacle' || index === 0);
}

export function getPlanBackup(backups: readonly Backup[]): Backup | undefined {
  return backups.find(({ kind }) => kind === 'plan');
}

/** Returns undefined if the backup is missing or fails its checksum. */
export function readBackup({ file, checksum }: Backup): Buffer | undefined {
  const bytes = tryReadStateBytes(file);
  return bytes && (checksum === undefined || checksum === computeChecksum(bytes)) ? bytes : undefined;
}

export async function addBackup(
  directory: RunDirectory,
  kind: BackupKind,
  data: string | Buffer,
  lease: Lease,
): Promise<void> {
  const bytes = typeof data === 'string' ? Buffer.from(data) : data;
  const number = String((listBackups(directory)[0]?.number ?? 0) + 1).padStart(8, '0');
  const file = getPortableFile(directory, `${kind}-${number}-${computeChecksum(bytes)}.md`);
  await replaceFile(file, bytes, { lease, private: kind === 'plan' });
}

/** Returns the backup budget for a binnacle of `size` bytes. A third of the run's quota remains for its other data. */
export function getMaxBackupBytes(size: number): number {
  return 2 * size + extraBudgetBytes;
}

/** Keeps the newest backup of each kind, and older ones within the byte budget and `maxVersionCount`. */
export function pruneBackups(directory: RunDirectory): void {
  const backups = listBackups(directory);
  const sized = getBinnacleBackups(backups).map((backup) => ({ copy: backup, size: getFileSize(backup.file) ?? 0 }));
  const current = sized.slice(0, sized.findIndex(({ copy: backup }) => backup.kind === 'binnacle') + 1);
  let remainingBytes = getMaxBackupBytes(Math.max(...current.map(({ size }) => size), 0));
  const withinBudget = sized.filter(
    ({ size }, index) => ((remainingBytes -= size) >= 0 && index < maxVersionCount) || index < current.length,
  );
  const retained = new Set([getPlanBackup(backups), ...withinBudget.map(({ copy: backup }) => backup)]);
  for (const backup of backups) if (!retained.has(backup)) rmSync(backup.file, { recursive: true, force: true });
}
