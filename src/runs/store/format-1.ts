import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { findImmutabilityViolations, isMalformed } from '../../format/lint/immutability';
import type { Binnacle } from '../../format/model';
import { parseBinnacle } from '../../format/parse/binnacle';
import {
  getFileSize,
  getModificationTime,
  getStatusChangeTime,
  isFile,
  listDirectory,
  readJson,
  tryReadStateFile,
} from '../../platform/fs/files';
import type { Lease } from '../../platform/fs/lease';
import { createShaPrefixFinder } from '../reconcile/logged';
import type { CommitFingerprint, RewriteRecord } from '../reconcile/match/fingerprint';
import {
  addBackup,
  getMaxBackupBytes,
  listBackups,
  pruneBackups,
  type Backup,
  type BackupKind,
} from './backup/backup-files';
import type { RunDirectory } from './layout';
import { applyFingerprintChanges } from './records/fingerprint-store';
import { markArchived, updateLastSeen } from './records/last-seen';
import { writePending } from './records/pending';
import { shaSchema, writeRewriteMap } from './records/rewrite-map';
import type { StoredRun } from './run-record';

// Format 1 is read in place, since a store may be read-only, and is upgraded by the first write to its run.

const legacyFileNames = ['run.json', 'commits.json', 'trusted.md', 'plan.md', 'reconciled.json', 'digest.json'];

const recordSchema = v.object({
  worktree: v.fallback(v.optional(v.string()), undefined),
  branch: v.fallback(v.optional(v.string()), undefined),
  archivedAt: v.optional(v.unknown()),
  deviations: v.fallback(v.array(v.string()), []),
});

export function isFormat1({ path }: RunDirectory): boolean {
  return existsSync(join(path, 'versions'));
}

/** Newest first. Unlike those of format 2, they may hold forbidden changes. */
function listVersionFiles({ path }: RunDirectory): string[] {
  return listDirectory(join(path, 'versions'))
    .filter((name) => /^\d+\.md$/.test(name))
    .map((name) => join(path, 'versions', name))
    .reverse();
}

function parseIfValid(file: string): Binnacle | undefined {
  const binnacle = parseBinnacle(tryReadStateFile(file) ?? '');
  return isMalformed(binnacle) ? undefined : binnacle;
}

function listLegacyBackups(directory: RunDirectory, activeFile: string | undefined): Backup[] {
  const toBackups = (kind: BackupKind, file: string | undefined): Backup[] =>
    file && isFile(file) ? [{ kind, file, number: 0, checksum: undefined }] : [];
  const versions = listVersionFiles(directory);
  const [latest] = versions;
  const plan = toBackups('plan', join(directory.path, 'plan.md'));
  // Format 1 has no checksums. A backup is corrupt if it differs from a file that has not changed since.
  const isCorrupt =
    latest &&
    activeFile &&
    getStatusChangeTime(activeFile) <= getModificationTime(latest) &&
    tryReadStateFile(activeFile) !== tryReadStateFile(latest);
  const trusted = join(directory.path, 'trusted.md');
  if (isFile(trusted)) return [...toBackups('altered', latest), ...toBackups('binnacle', trusted), ...plan];
  return [...toBackups('binnacle', isCorrupt ? undefined : (versions.find(parseIfValid) ?? latest)), ...plan];
}

const fingerprintSchema = v.object({
  sha: shaSchema,
  subject: v.string(),
  author: v.string(),
  authoredAt: v.number(),
  sum: v.optional(v.number()),
});
const commitSchema = v.tuple([
  shaSchema,
  v.object({
    original: v.optional(fingerprintSchema),
    successor: v.optional(v.object({ to: fingerprintSchema, changed: v.boolean() })),
    dropped: v.optional(v.boolean()),
  }),
]);

function readLegacyCommits({ path }: RunDirectory): v.InferOutput<typeof commitSchema>[] {
  const commits = readJson(join(path, 'commits.json'), v.object({ commits: v.array(v.unknown()) }))?.commits ?? [];
  return commits.filter((commit) => v.is(commitSchema, commit));
}

/** The fingerprints have no patches. The next reconcile pass reads those from git, for commits that still exist. */
function readLegacyFingerprints(directory: RunDirectory): CommitFingerprint[] {
  return readLegacyCommits(directory).flatMap(([, { original, successor }]) =>
    [original ?? [], successor?.to ?? []].flat(),
  );
}

function readLegacyRewrites(directory: RunDirectory): [string, RewriteRecord][] {
  return readLegacyCommits(directory)
    .filter(([, { successor, dropped }]) => successor ?? dropped)
    .map(([name, { successor, dropped }]) => [
      name,
      { became: successor && [successor.to.sha], changed: successor?.changed, dropped },
    ]);
}

export function readFormat1(directory: RunDirectory, activeFile: string | undefined): StoredRun {
  const { id, path } = directory;
  const readField = <T>(file: string, key: string, schema: v.GenericSchema<unknown, T>): T | undefined =>
    readJson(join(path, file), v.object({ [key]: schema }))?.[key];
  const { worktree, branch, archivedAt, deviations = [] } = readJson(join(path, 'run.json'), recordSchema) ?? {};
  return {
    id,
    path,
    format: 1,
    copies: listLegacyBackups(directory, activeFile),
    archived: Boolean(archivedAt),
    lastSeen: () => ({
      worktree,
      branch,
      head: readField('reconciled.json', 'head', shaSchema),
      baseTips: readField('commits.json', 'baseTips', v.array(shaSchema)),
    }),
    pending: () => ({ records: deviations.map((text) => ({ kind: 'deviation', text })), damaged: false }),
    prints: () => ({
      find: createShaPrefixFinder(readLegacyFingerprints(directory)),
      hasPatch: () => false,
      withLine: () => [],
      withPaths: () => [],
    }),
    fates: () => ({ records: readLegacyRewrites(directory), damaged: false }),
  };
}

/** Returns the versions before `newest` that fit the byte budget and have no forbidden change, oldest first. */
function readValidHistory(directory: RunDirectory, newest: Binnacle): string[] {
  let remainingBytes = getMaxBackupBytes(Buffer.byteLength(newest.text));
  return listVersionFiles(directory)
    .filter((file) => (remainingBytes -= getFileSize(file) ?? 0) >= 0)
    .flatMap((file) => parseIfValid(file) ?? [])
    .filter((older) => older.text !== newest.text && findImmutabilityViolations(older, newest, () => true).length === 0)
    .map(({ text }) => text)
    .reverse();
}

/** Writes all format 2 files before one rename removes format 1, so an interrupted upgrade can be repeated. */
export async function upgradeFormat1(stored: StoredRun, lease: Lease): Promise<void> {
  for (const { file } of listBackups(stored)) lease.removeFile(file);
  const trusted = stored.copies.find(({ kind }) => kind === 'binnacle');
  const newest = parseBinnacle((trusted && tryReadStateFile(trusted.file)) ?? '');
  for (const text of trusted ? readValidHistory(stored, newest) : []) await addBackup(stored, 'binnacle', text, lease);
  for (const { kind, file } of stored.copies.toReversed()) await addBackup(stored, kind, readFileSync(file), lease);
  pruneBackups(stored);
  await applyFingerprintChanges(
    stored,
    new Map(readLegacyFingerprints(stored).map((fingerprint) => [fingerprint.sha, fingerprint])),
    lease,
  );
  await writeRewriteMap(stored, new Map(readLegacyRewrites(stored)), lease);
  await writePending(stored, stored.pending(newest).records, lease);
  await updateLastSeen(stored, stored.lastSeen());
  if (stored.archived) await markArchived(stored, lease);
  lease.removeFile(join(stored.path, 'versions'));
  for (const name of legacyFileNames) rmSync(join(stored.path, name), { recursive: true, force: true });
}
