import { basename, dirname, isAbsolute, join } from 'node:path';
import { ignoreExpectedErrors } from '../../../common/errors';
import { findRepo, getRepoDirectory, readCheckout, type Checkout } from '../../../git/checkout';
import { readClaims } from '../../../notes/names';
import { getRepoNamespace } from '../../../notes/owners';
import { computeChecksum } from '../../../platform/fs/checksum';
import { isFile, listDirectory, tryReadStateFile } from '../../../platform/fs/files';
import { getClaudeDirectory } from '../../../platform/fs/paths';
import { replaceFile } from '../../../platform/fs/write';

// The repos that have had a run on this machine. Each has its own file, so concurrent writers do not conflict.

function getRegistryDirectory(): string {
  return join(getClaudeDirectory(), 'binnacle', 'repos');
}

export async function registerRepo(checkout: Checkout): Promise<void> {
  const directory = getRepoDirectory(checkout);
  const file = join(getRegistryDirectory(), computeChecksum(directory));
  if (!isFile(file))
    await ignoreExpectedErrors(() => replaceFile(file, directory, { private: true, disposable: true }));
}

/** Returns the registered repos that still exist at their recorded paths. */
export function listRegisteredRepos(): Checkout[] {
  const registered = listDirectory(getRegistryDirectory()).map(
    (name) => tryReadStateFile(join(getRegistryDirectory(), name)) ?? '',
  );
  // A repo used only with an earlier release is not registered, and is found through its notes.
  const withNotes = readClaims(getRepoNamespace()).map(({ owner }) =>
    basename(owner) === '.git' ? dirname(owner) : owner,
  );
  return [...new Set([...registered, ...withNotes])].sort().flatMap((directory) => {
    // A directory that is no longer a repo must not resolve to an enclosing repo.
    const isRepo = isAbsolute(directory) && (readCheckout(directory) !== undefined || isFile(join(directory, 'HEAD')));
    return (isRepo && findRepo(directory)) || [];
  });
}
