import { chmodSync, lstatSync, readdirSync, readlinkSync, rmdirSync, unlinkSync, type Stats } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { ignoreExpectedErrors } from '../../common/errors';
import { readRange } from './files';

// Paths are buffers, because a file name need not be valid UTF-8. No function follows a symbolic link. The calls are
// synchronous, which avoids a thread switch for each, and yield to the event loop once per directory or chunk.

const chunkBytes = 1024 * 1024;

export function joinPath(directory: Buffer, name: Buffer): Buffer {
  return Buffer.concat([directory, Buffer.from('/'), name]);
}

export async function listNames(directory: Buffer): Promise<Buffer[]> {
  await setImmediate();
  return readdirSync(directory, { encoding: 'buffer' });
}

/** Whether `path` is a directory with a `.git` entry or a bare repository at any depth. Throws if one is unreadable. */
export async function containsRepository(path: Buffer): Promise<boolean> {
  if (!lstatSync(path).isDirectory()) return false;
  const names = await listNames(path);
  const hasName = (expected: string): boolean => names.some((name) => name.toString() === expected);
  if (hasName('.git') || ['HEAD', 'objects', 'refs'].every(hasName)) return true;
  for (const name of names) if (await containsRepository(joinPath(path, name))) return true;
  return false;
}

/** Whether every file and link at or below `path` has a separate, equal copy at the same position below `copy`. */
export async function hasCopy(path: Buffer, copy: Buffer): Promise<boolean> {
  const [stats, copyStats] = [lstatSync(path), await ignoreExpectedErrors(() => lstatSync(copy))];
  // A bind mount shows one file at both paths.
  if (stats.dev === copyStats?.dev && stats.ino === copyStats.ino) return false;
  if (stats.isDirectory()) {
    for (const name of await listNames(path))
      if (!(await hasCopy(joinPath(path, name), joinPath(copy, name)))) return false;
    return true;
  }
  if (!copyStats) return false;
  if (stats.isSymbolicLink()) {
    const target = readlinkSync(path, 'buffer');
    return target.equals(copyStats.isSymbolicLink() ? readlinkSync(copy, 'buffer') : copy);
  }
  return stats.isFile() && copyStats.isFile() && stats.size === copyStats.size && hasEqualBytes(path, copy, stats);
}

async function hasEqualBytes(first: Buffer, second: Buffer, { size }: Stats): Promise<boolean> {
  for (let position = 0; position < size;) {
    await setImmediate();
    const length = Math.min(chunkBytes, size - position);
    const [firstChunk, secondChunk] = [readRange(first, position, length), readRange(second, position, length)];
    if (firstChunk.length === 0 || !firstChunk.equals(secondChunk)) return false;
    position += firstChunk.length;
  }
  return true;
}

/** Deletes `path` recursively. Unlike `fs.rm`, it also deletes read-only directories, such as Go's module cache. */
export async function deleteTree(path: Buffer): Promise<void> {
  const stats = lstatSync(path);
  if (!stats.isDirectory()) return unlinkSync(path);
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
  for (const name of await listNames(path)) await deleteTree(joinPath(path, name));
  rmdirSync(path);
}

/** Returns the total size in bytes of the files at or below `path`. What is unreadable counts as 0. */
export async function measureTree(path: Buffer): Promise<number> {
  const stats = await ignoreExpectedErrors(() => lstatSync(path));
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let byteCount = 0;
  for (const name of (await ignoreExpectedErrors(() => listNames(path))) ?? [])
    byteCount += await measureTree(joinPath(path, name));
  return byteCount;
}
