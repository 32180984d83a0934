import { accessSync, constants, existsSync, rmdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ignoreExpectedErrors } from '../common/errors';
import { findUniqueName, toTransliteratedSlug } from '../common/strings';
import { readConfig } from '../git/branches';
import { getRepoDirectory, listWorktreeRecords, type Checkout } from '../git/checkout';
import { expandHome, isSamePath } from '../platform/fs/paths';
import { getDefaultWorktreeDirectories } from '../runs/store/worktree-directories';

/** A branch's name without its type prefix: `feat/http-client` gives `http-client`. */
export async function toBranchSlug(branch: string): Promise<string> {
  return (await toTransliteratedSlug(branch.slice(branch.indexOf('/') + 1))) || 'run';
}

/**
 * Returns the parent directory for new worktrees. It is outside the repository if possible, because the repository's
 * tools would otherwise index their files, and its cleanup commands delete them.
 */
export async function getWorktreeParentDirectory(repo: Checkout): Promise<string> {
  const configured = await readConfig(repo.root, 'binnacle.worktreeDir');
  if (configured) return resolve(getRepoDirectory(repo), expandHome(configured));
  const { beside: siblingDirectory, inside: nestedDirectory } = getDefaultWorktreeDirectories(repo);
  const existingPath = existsSync(siblingDirectory) ? siblingDirectory : dirname(siblingDirectory);
  // Require the same device: a sibling of a container's mount point is deleted with the container.
  const isUsable = await ignoreExpectedErrors(() => {
    accessSync(existingPath, constants.W_OK);
    return statSync(existingPath).isDirectory() && statSync(existingPath).dev === statSync(getRepoDirectory(repo)).dev;
  });
  return isUsable ? siblingDirectory : nestedDirectory;
}

/**
 * Returns an unused path for the worktree of `branch`. Prefers `previousPath`, unless its parent is missing or is the
 * worktree directory of the repository's previous location.
 */
export async function allocateWorktreePath(repo: Checkout, branch: string, previousPath?: string): Promise<string> {
  const parentDirectory = await getWorktreeParentDirectory(repo);
  const records = listWorktreeRecords(repo);
  const isTaken = (directory: string): boolean =>
    existsSync(directory) || records.some((record) => isSamePath(record.folder, directory));
  if (previousPath && !isTaken(previousPath)) {
    const parent = dirname(previousPath);
    const isStandardParent = [parentDirectory, ...Object.values(getDefaultWorktreeDirectories(repo))].some((each) =>
      isSamePath(each, parent),
    );
    if (isStandardParent || (existsSync(parent) && !/\.(?:claude[/\\])?worktrees$/.test(parent))) return previousPath;
  }
  return findUniqueName(join(parentDirectory, await toBranchSlug(branch)), isTaken);
}

export async function removeEmptyWorktreeParent(repo: Checkout, directory: string): Promise<void> {
  if (isSamePath(dirname(directory), getDefaultWorktreeDirectories(repo).beside))
    await ignoreExpectedErrors(() => rmdirSync(dirname(directory)));
}
