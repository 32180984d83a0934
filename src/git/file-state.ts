import { lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ignoreExpectedErrors } from '../common/errors';
import { ignoreMissingFile, readRange } from '../platform/fs/files';
import { readCheckout, type Checkout } from './checkout';
import { runGit } from './command';
import { readWorkingTree } from './working-tree';

/** A snapshot of a worktree: the `head` commit, and a content hash of each file that differed from it. */
export const fileStateSchema = v.object({
  head: v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/)),
  changed: v.array(v.object({ path: v.string(), stamp: v.string(), content: v.string() })),
});

export type FileState = v.InferOutput<typeof fileStateSchema>;
export type FileStateRecord = FileState['changed'][number];

/** Returns the size, ctime and mtime of `file`, which change on any write, without reading its content. */
function getStatSignature(file: string): string {
  const stats = ignoreMissingFile(() => lstatSync(file, { bigint: true }));
  // A directory's timestamps do not reflect changes to its files.
  return stats && !stats.isDirectory() ? `${stats.size} ${stats.ctimeNs} ${stats.mtimeNs}` : '';
}

async function hashContent(file: string): Promise<string> {
  const stats = ignoreMissingFile(() => lstatSync(file));
  if (!stats) return 'absent';
  if (stats.isSymbolicLink()) return `link ${readlinkSync(file)}`;
  const hash = process.getBuiltinModule('node:crypto').createHash('sha1');
  const nestedCheckout = stats.isDirectory() ? readCheckout(file) : undefined;
  if (nestedCheckout) {
    const { head, changes } = await readWorkingTree(nestedCheckout, 'all');
    hash.update(head ?? '');
    for (const { path } of changes) hash.update(`${path}\0${await hashContent(join(file, path))}`);
  } else if (stats.isFile()) {
    const buffer = Buffer.allocUnsafe(Math.min(stats.size, 1024 * 1024));
    for (let offset = 0; offset < stats.size; offset += buffer.length)
      hash.update(readRange(file, offset, buffer.length, buffer));
  }
  return `${stats.mode & 0o100 ? 'x' : '-'} ${hash.digest('base64')}`;
}

export async function snapshotFiles({ root }: Checkout, paths: readonly string[]): Promise<FileStateRecord[]> {
  const fileRecords: FileStateRecord[] = [];
  for (const path of paths)
    fileRecords.push({ path, stamp: getStatSignature(join(root, path)), content: await hashContent(join(root, path)) });
  return fileRecords;
}

export function hasSameStatSignature({ root }: Checkout, { path, stamp }: FileStateRecord): boolean {
  return stamp !== '' && stamp === getStatSignature(join(root, path));
}

export async function hasSameFileContent(checkout: Checkout, fileRecord: FileStateRecord): Promise<boolean> {
  return (
    hasSameStatSignature(checkout, fileRecord) ||
    fileRecord.content === (await hashContent(join(checkout.root, fileRecord.path)))
  );
}

/** Returns the tracked paths that differ from `commit`, or undefined if `commit` no longer exists. */
export async function listTrackedChangesSince({ root }: Checkout, commit: string): Promise<string[] | undefined> {
  const args = ['diff', '--name-only', '--no-renames', '--no-relative', '--ignore-submodules=none', '-z', commit, '--'];
  return (await ignoreExpectedErrors(() => runGit(root, args, { offline: true })))?.split('\0').filter(Boolean);
}
