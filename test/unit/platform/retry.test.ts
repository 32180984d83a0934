import { afterEach, expect, test, vi } from 'vitest';
import { retryOnFileBusy } from '../../../src/platform/fs/retry';

afterEach(() => vi.restoreAllMocks());

function simulateRetries(platform: NodeJS.Platform, ...failures: string[]) {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  let attemptCount = 0;
  try {
    retryOnFileBusy(() => {
      if (failures[attemptCount++]) throw Object.assign(new Error('Held.'), { code: failures[attemptCount - 1] });
    });
    return `done at ${attemptCount}`;
  } catch {
    return `failed at ${attemptCount}`;
  }
}

test('a rename is retried only on Windows, only for busy-file errors, and for at most 9 attempts', () => {
  expect(simulateRetries('win32', 'EPERM', 'EBUSY', 'EACCES')).toBe('done at 4');
  expect(simulateRetries('win32', 'ENOSPC')).toBe('failed at 1');
  expect(simulateRetries('win32', ...Array(20).fill('EBUSY'))).toBe('failed at 9');
  expect(simulateRetries('linux', 'EPERM')).toBe('failed at 1');
});
