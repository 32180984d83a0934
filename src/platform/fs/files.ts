import {
  accessSync,
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { safeParse, type GenericSchema } from 'valibot';
import { BinnacleError, getSystemErrorCode } from '../../common/errors';
import { sleepSync } from './retry';

export const maxFileBytes = 16 * 1024 * 1024;

export function ignoreMissingFile<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (getSystemErrorCode(error) === 'ENOENT' || getSystemErrorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function assertWithinSizeLimit(size: number, name: string): void {
  if (size > maxFileBytes) throw new BinnacleError('too-large', `${name} is too large: the limit is 16 MB.`);
}

/** Preserves a byte order mark, so that encoding the result reproduces `bytes`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    // Falls through to the `not-text` error.
  }
  throw new BinnacleError(
    'not-text',
    `${name} is not UTF-8 text: it is binary, or in another encoding. Save it as UTF-8.`,
  );
}

/** Reads `descriptor` to its end. Throws `too-large`, naming `name`, as soon as it yields over `maxFileBytes` bytes. */
export function readDescriptorWithinLimit(descriptor: number, name: string): Buffer {
  const buffer = Buffer.allocUnsafe(64 * 1024);
  const chunks: Buffer[] = [];
  for (let byteCount = 0; ;) {
    try {
      const length = readSync(descriptor, buffer);
      if (length === 0) break;
      assertWithinSizeLimit((byteCount += length), name);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
    } catch (error) {
      if (getSystemErrorCode(error) === 'EOF') break;
      if (getSystemErrorCode(error) !== 'EAGAIN') throw error;
      sleepSync(2);
    }
  }
  return Buffer.concat(chunks);
}

/** Reads a file of any type. The limit applies to the bytes read, because `stat` gives no size for a pipe or device. */
export function readFileWithinLimit(file: string): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    return readDescriptorWithinLimit(descriptor, file);
  } finally {
    closeSync(descriptor);
  }
}

/** Returns undefined if `file` does not exist. Throws if it is not a regular file or exceeds `maxFileBytes`. */
export function readBytes(file: string): Buffer | undefined {
  return ignoreMissingFile(() => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new BinnacleError('not-text', `${file} is not a regular file.`);
    assertWithinSizeLimit(stats.size, file);
    // `readFileSync` stops at the reported size, unless that is 0, as it is for files in /proc.
    return stats.size > 0 ? readFileSync(file) : readFileWithinLimit(file);
  });
}

export function readText(file: string): string | undefined {
  const bytes = readBytes(file);
  return bytes && decodeText(bytes, file);
}

/** Decodes UTF-8 without validation. For files that are displayed or searched and never rewritten. */
export function readTextLossy(file: string): string | undefined {
  return existsSync(file) ? ignoreMissingFile(() => readFileSync(file, 'utf8')) : undefined;
}

/** Reads an internal state file. Returns undefined on any error, so that losing it does not fail the command. */
export function tryReadStateBytes(file: string): Buffer | undefined {
  try {
    return isFile(file) ? readFileSync(file) : undefined;
  } catch {
    return undefined;
  }
}

export function tryReadStateFile(file: string): string | undefined {
  return tryReadStateBytes(file)?.toString();
}

/** Returns undefined if `file` is unreadable, is not JSON, or does not match `schema`. */
export function readJson<T>(file: string, schema: GenericSchema<unknown, T>): T | undefined {
  return parseJson(tryReadStateFile(file) ?? 'null', schema);
}

export function parseJson<T>(text: string, schema: GenericSchema<unknown, T>): T | undefined {
  try {
    const result = safeParse(schema, JSON.parse(text));
    return result.success ? result.output : undefined;
  } catch {
    return undefined;
  }
}

export function readRange(
  file: string | Buffer,
  start: number,
  length: number,
  buffer = Buffer.allocUnsafe(length),
): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}

export function listDirectory(directory: string): string[] {
  return existsSync(directory) ? (ignoreMissingFile(() => readdirSync(directory).sort()) ?? []) : [];
}

/** Returns the size in bytes, or undefined if `file` is not a regular file. */
export function getFileSize(file: string): number | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? stats.size : undefined;
  } catch {
    return undefined;
  }
}

export function isFile(file: string): boolean {
  return getFileSize(file) !== undefined;
}

export function getModificationTime(file: string): number {
  return ignoreMissingFile(() => statSync(file).mtimeMs) ?? 0;
}

/** Returns the ctime of `file`, or 0 if it is missing. Unlike mtime, a program cannot backdate it. */
export function getStatusChangeTime(file: string): number {
  return ignoreMissingFile(() => statSync(file).ctimeMs) ?? 0;
}

export function resolveRealPath(path: string): string | undefined {
  return ignoreMissingFile(() => realpathSync.native(path));
}

export function hasAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
