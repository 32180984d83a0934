import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { BinnacleError } from '../common/errors';
import { getModificationTime, isFile, listDirectory, readTextLossy, resolveRealPath } from '../platform/fs/files';
import { runGit } from './command';
import { readConfigBySubsection } from './config-file';
import { resolveCommits } from './history/commits';

// Reads a checkout's location and state from git's documented file layout, because spawning git is too slow for a hook.

export interface Checkout {
  root: string;
  gitDir: string;
  /** Shared by all the worktrees of the repo. */
  commonDir: string;
}

export function findCheckout(directory: string): Checkout | undefined {
  for (let root = resolveRealPath(directory); root; root = dirname(root)) {
    const checkout = readCheckout(root);
    if (checkout) return checkout;
    assertNoBrokenLink(root);
    if (dirname(root) === root) break;
  }
  return undefined;
}

/** Returns the git directory named in the `.git` file of a linked worktree at `root`. */
export function readGitDirLink(root: string): string | undefined {
  const dotGit = join(root, '.git');
  const link = isFile(dotGit) ? /^gitdir: (.+)/.exec(readTextLossy(dotGit) ?? '')?.[1] : undefined;
  return link && resolve(root, link.trim());
}

/** Throws `broken-worktree` if `root` has a dangling `.git` link, so that an enclosing checkout is not used instead. */
function assertNoBrokenLink(root: string): void {
  const link = readGitDirLink(root);
  if (!link) return;
  const candidateRoots = [dirname(root).replace(/\.worktrees$/, ''), resolve(root, '..', '..', '..')];
  const repo = candidateRoots.find((directory) => existsSync(join(directory, '.git', 'worktrees', basename(link))));
  throw new BinnacleError(
    'broken-worktree',
    `The worktree ${root} has a broken link to its repo: ${link} does not exist. If the repo was moved, run this in it${repo ? ` (${repo})` : ''}: git worktree repair "${root}"`,
  );
}

export function readCheckout(root: string): Checkout | undefined {
  const target = readGitDirLink(root) ?? join(root, '.git');
  const gitDir = isFile(join(target, 'HEAD')) ? resolveRealPath(target) : undefined;
  if (!gitDir) return undefined;
  return { root, gitDir, commonDir: resolve(gitDir, readTextLossy(join(gitDir, 'commondir'))?.trim() ?? '.') };
}

/** Like `findCheckout`, but also accepts a bare repository, whose `root` is its git directory. */
export function findRepo(directory: string): Checkout | undefined {
  const root = resolveRealPath(directory);
  const isBare = root && ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(root, name)));
  return isBare ? { root, gitDir: root, commonDir: root } : findCheckout(directory);
}

export function getRepoOrThrow(directory: string): Checkout {
  const repo = findRepo(directory);
  if (!repo) throw new BinnacleError('not-a-repo', `${directory} is not in a git repository.`);
  return repo;
}

export function isLinked({ gitDir, commonDir }: Checkout): boolean {
  return gitDir !== commonDir;
}

/** Returns the directory of the main working tree, or of the bare repository. */
export function getRepoDirectory(checkout: Checkout): string {
  if (!isLinked(checkout)) return checkout.root;
  const { commonDir } = checkout;
  if (basename(commonDir).startsWith('.')) return dirname(commonDir);
  const submoduleRoot = /^\s*worktree = (.+)$/m.exec(readTextLossy(join(commonDir, 'config')) ?? '')?.[1];
  return submoduleRoot ? resolve(commonDir, submoduleRoot.trim()) : commonDir;
}

/** Git's record of a linked worktree, whose directory may no longer exist. */
export interface WorktreeRecord {
  gitDir: string;
  folder: string;
}

export function listWorktreeRecords({ commonDir }: Checkout): WorktreeRecord[] {
  return listDirectory(join(commonDir, 'worktrees')).flatMap((name) => {
    const gitDir = join(commonDir, 'worktrees', name);
    const link = readTextLossy(join(gitDir, 'gitdir'))?.trim();
    return link ? { gitDir, folder: dirname(resolve(gitDir, link)) } : [];
  });
}

/** Returns every checkout of the repository that exists on disk, the main one first. */
export function listCheckouts(from: Checkout): Checkout[] {
  const linkedRoots = listWorktreeRecords(from).map(({ folder: directory }) => directory);
  const byGitDir = new Map<string, Checkout>();
  // Git has no record of the new path of a manually moved worktree, so `from` comes last and takes precedence.
  for (const root of [getRepoDirectory(from), ...linkedRoots, from.root]) {
    const checkout = readCheckout(resolveRealPath(root) ?? root);
    if (checkout?.commonDir === from.commonDir) byGitDir.set(checkout.gitDir, checkout);
  }
  return [...byGitDir.values()];
}

const operations = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick'],
] as const;

export function readOperationInProgress({ gitDir }: Checkout): string | undefined {
  return operations.find(([name]) => existsSync(join(gitDir, name)))?.[1];
}

/** A reftable repository stores refs and reflogs in a binary format, so reading them requires a git process. */
export function usesReftable({ commonDir }: Checkout): boolean {
  return existsSync(join(commonDir, 'reftable'));
}

/** Like `readOperationInProgress`, but also asks git for refs such as `REVERT_HEAD`, which reftable has no file for. */
export async function queryOperationInProgress(checkout: Checkout): Promise<string | undefined> {
  const operation = readOperationInProgress(checkout);
  if (operation || !usesReftable(checkout)) return operation;
  const refs = operations.filter(([name]) => name.endsWith('_HEAD'));
  const resolvedRefs = await resolveCommits(
    checkout.root,
    refs.map(([name]) => name),
  );
  return refs.find(([name]) => resolvedRefs.has(name))?.[1];
}

/** Returns the time of the last commit, reset or switch in the worktree, in epoch milliseconds. */
export function getHeadUpdateTime({ gitDir }: Pick<Checkout, 'gitDir'>): number {
  return (
    getModificationTime(join(gitDir, 'logs', 'HEAD')) || getModificationTime(join(gitDir, 'reftable', 'tables.list'))
  );
}

export function isPartialClone(checkout: Checkout): boolean {
  return readConfigBySubsection(checkout, 'remote', 'promisor').size > 0;
}

export function isShallow({ commonDir }: Checkout): boolean {
  return isFile(join(commonDir, 'shallow'));
}

/** The checked-out branch, or the one being rebased. Undefined on a detached HEAD. */
export async function readCurrentBranch({ root, gitDir }: Checkout): Promise<string | undefined> {
  for (const file of ['HEAD', 'rebase-merge/head-name', 'rebase-apply/head-name']) {
    let branch = /^(?:ref: )?refs\/heads\/(.+)/.exec(readTextLossy(join(gitDir, file)) ?? '')?.[1];
    // With reftable, the file contains only this placeholder.
    if (branch === '.invalid') branch = (await runGit(root, ['branch', '--show-current'])).trim();
    if (branch) return branch;
  }
  return undefined;
}
