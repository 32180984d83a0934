import { renameSync } from 'node:fs';
import { getSystemErrorCode } from '../../common/errors';

const fileBusyCodes = ['EPERM', 'EBUSY', 'EACCES'];
const retryDelaysMs = [5, 10, 20, 40, 80, 160, 320, 640];

export function sleepSync(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/** Retries `rename` on Windows, where it fails while a virus scanner or another reader has the file open. */
export function retryOnFileBusy<T>(rename: () => T): T {
  for (const delayMs of process.platform === 'win32' ? retryDelaysMs : []) {
    try {
      return rename();
    } catch (error) {
      if (!fileBusyCodes.includes(getSystemErrorCode(error) ?? '')) throw error;
      sleepSync(delayMs);
    }
  }
  return rename();
}

export function renameFile(from: string, to: string): void {
  retryOnFileBusy(() => renameSync(from, to));
}

/** Resolves after `milliseconds`, or as soon as `signal` is aborted. Never rejects. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  const { setTimeout } = process.getBuiltinModule('node:timers/promises');
  return setTimeout(milliseconds, undefined, { signal }).catch(() => undefined);
}
