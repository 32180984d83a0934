import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getSystemErrorCode } from '../../common/errors';
import { getFileSize, readRange } from './files';
import type { Lease } from './lease';
import { retryOnFileBusy } from './retry';

export interface WriteOptions {
  /** Restricts access to the owner (mode 0600). */
  private?: boolean;
  /** Skips the flush to disk, for data that can be recomputed. */
  disposable?: boolean;
  /** The write fails if the lease is revoked before the rename. */
  lease?: Lease | undefined;
  /** Runs between the write and the rename. Throwing aborts the replacement. */
  beforeReplace?: () => void;
}

function createParentDirectory(file: string, options: WriteOptions): void {
  mkdirSync(dirname(file), { recursive: true, mode: options.private ? 0o700 : 0o777 });
}

/** Replaces `file` atomically: a crash leaves either the old or the new contents. */
export async function replaceFile(file: string, data: string | Uint8Array, options: WriteOptions = {}): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  createParentDirectory(file, options);
  // write-file-atomic ignores short writes, and on a full disk would install a truncated file. It is therefore passed
  // no data, and this callback writes the temporary file.
  const writeTemporaryFile = (temporaryPath: string): void => {
    options.lease?.registerTemporaryPath(temporaryPath);
    writeFileSync(temporaryPath, data, { flush: !options.disposable });
    options.beforeReplace?.();
    options.lease?.assertNotRevoked();
  };
  try {
    const settings = { fsync: false, tmpfileCreated: writeTemporaryFile, ...(options.private && { mode: 0o600 }) };
    retryOnFileBusy(() => writeFileAtomic.sync(file, '', settings));
  } catch (error) {
    options.lease?.assertNotRevoked();
    throw getSystemErrorCode(error) ? Object.assign(error as Error, { path: file }) : error;
  }
}

export function replaceJson(file: string, value: unknown, options?: WriteOptions): Promise<void> {
  return replaceFile(file, JSON.stringify(value), options);
}

/** Appends complete lines in one O_APPEND write, which does not interleave with other writers. */
export function appendLines(file: string, text: string, options: WriteOptions & { gap?: boolean } = {}): void {
  createParentDirectory(file, options);
  const size = getFileSize(file) ?? 0;
  const tail = size > 0 ? readRange(file, Math.max(size - 2000, 0), 2000).toString('latin1') : '';
  const eol = tail.includes('\r\n') ? '\r\n' : '\n';
  const separator = !tail || !text ? '' : (tail.endsWith('\n') ? '' : eol) + (options.gap ? eol : '');
  appendFileSync(file, separator + text.replaceAll('\n', eol), { mode: options.private ? 0o600 : 0o666 });
}
