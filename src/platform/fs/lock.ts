import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { BinnacleError, getSystemErrorCode, ignoreExpectedErrors } from '../../common/errors';
import { Lease } from './lease';

const lockExpiryMs = 3000;
const lockRetryOptions = { retries: 400, factor: 1.3, minTimeout: 5, maxTimeout: 60, randomize: true };

/** Runs `action` while holding `lockPath`. The lock and the lease expire if this process dies or is suspended. */
export async function withLock<T>(
  lockPath: string,
  action: (lease: Lease) => Promise<T>,
  { wait = true, privately = false } = {},
): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  fs.mkdirSync(dirname(lockPath), { recursive: true, mode: privately ? 0o700 : 0o777 });
  // proper-lockfile retries on every error, so check for a read-only directory first.
  fs.accessSync(dirname(lockPath), fs.constants.W_OK);
  const acquireLock = (retries: typeof lockRetryOptions | 0): Promise<() => Promise<void>> =>
    lockfile.lock(lockPath, {
      realpath: false,
      stale: lockExpiryMs,
      retries,
      // The lease stops a writer that stalls past `lockExpiryMs`.
      onCompromised: () => undefined,
    });

  const releaseLock = await acquireLock(0)
    .catch((error: unknown) =>
      wait && getSystemErrorCode(error) === 'ELOCKED' ? acquireLock(lockRetryOptions) : Promise.reject(error as Error),
    )
    .catch((error: unknown) => {
      throw getSystemErrorCode(error) === 'ELOCKED'
        ? new BinnacleError('locked', `Another process is still writing and holds the lock on ${lockPath}. Try again.`)
        : error;
    });
  let lease: Lease | undefined;
  try {
    return await action((lease = new Lease(lockPath)));
  } finally {
    await ignoreExpectedErrors(() => lease?.release());
    await releaseLock().catch(() => undefined);
  }
}
