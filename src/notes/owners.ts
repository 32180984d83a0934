import { basename, join } from 'node:path';
import { ignoreExpectedErrors } from '../common/errors';
import { writeConfig } from '../git/branches';
import { getRepoDirectory, isLinked, type Checkout } from '../git/checkout';
import { readConfigBySubsection } from '../git/config-file';
import { readTextLossy } from '../platform/fs/files';
import type { Lease } from '../platform/fs/lease';
import { getClaudeDirectory, toPathKey } from '../platform/fs/paths';
import { replaceFile } from '../platform/fs/write';
import { findAvailableName, readClaims, saveClaim, type Claim, type Namespace } from './names';

// Resolves the name that a repository, a branch or a plain directory has claimed for its notes.

export interface ResolvedName {
  name: string;
  /** Notes older than this timestamp belong to a deleted branch of the same name. */
  remadeAt?: number | undefined;
  /** Creates or updates the claim. Absent if the stored claim is current. */
  recordClaim?: (lease: Lease) => Promise<void>;
}

const noteSuffixes = ['.md', '.state.md'];
const branchIdConfigKey = 'binnacleNotes';

export function getNotesRootDirectory(): string {
  return join(getClaudeDirectory(), 'sessions');
}

export const nonRepoNotesDirectoryName = '_folders';

export function getDirectoryNamespace(): Namespace {
  return {
    registryName: 'folders',
    directory: join(getNotesRootDirectory(), nonRepoNotesDirectoryName),
    suffixes: noteSuffixes,
  };
}

export function findDirectoryClaim(directory: string): Claim | undefined {
  return readClaims(getDirectoryNamespace()).find(({ owner }) => toPathKey(owner) === toPathKey(directory));
}

export async function resolveDirectoryNotesName(directory: string): Promise<ResolvedName> {
  const namespace = getDirectoryNamespace();
  const claim = findDirectoryClaim(directory);
  if (claim) return { name: claim.name };
  const name = await findAvailableName(namespace, basename(directory) || 'root');
  return { name, recordClaim: (lease) => saveClaim(namespace, { name, owner: directory }, lease) };
}

export function getRepoNamespace(): Namespace {
  return {
    registryName: 'repos',
    directory: getNotesRootDirectory(),
    suffixes: [''],
    reserved: [nonRepoNotesDirectoryName, '.precompact'],
  };
}

export async function resolveRepoNotesName(repo: Checkout): Promise<ResolvedName> {
  const namespace = getRepoNamespace();
  const getIdFile = (commonDir: string): string => join(commonDir, 'binnacle', 'notes-id');
  const readNotesId = (commonDir: string): string | undefined => readTextLossy(getIdFile(commonDir))?.trim();
  const id = readNotesId(repo.commonDir);
  const claims = readClaims(namespace);
  const claimsAtPath = claims.filter(({ owner }) => toPathKey(owner) === toPathKey(repo.commonDir));
  const origin = readConfigBySubsection(repo, 'remote', 'url')
    .get('origin')?.[0]
    ?.replace(/\/\/[^/]*@/, '//');
  const exactClaim = claimsAtPath.find((claim) => claim.id === id);
  if (exactClaim && exactClaim.origin === origin) return { name: exactClaim.name };

  // A copied repository has the same id, so it counts as moved only if the original path no longer has that id.
  const movedClaim = claims.find((claim) => id && claim.id === id && readNotesId(claim.owner) !== id);
  const reclonedClaim = claimsAtPath.find((claim) => origin && claim.origin === origin);
  const claim = exactClaim ?? movedClaim ?? reclonedClaim;
  const name =
    claim?.name ??
    (await findAvailableName(namespace, basename(getRepoDirectory(repo)).replace(/(?<=.)\.git$/, '') || 'root'));
  const recordClaim = async (lease: Lease): Promise<void> => {
    const claimId = claim?.id ?? allocateClaimId(id, claims);
    // The id is needed only to detect a move, so a failed write in a read-only repository is ignored.
    if (claimId !== id) await ignoreExpectedErrors(() => replaceFile(getIdFile(repo.commonDir), `${claimId}\n`));
    await saveClaim(namespace, { name, owner: repo.commonDir, id: readNotesId(repo.commonDir), origin }, lease);
  };
  return { name, recordClaim };
}

export function getBranchNamespace(repo: string): Namespace {
  return {
    registryName: join('branches', repo),
    directory: join(getNotesRootDirectory(), repo),
    suffixes: noteSuffixes,
  };
}

/** The claim id is stored in the branch's git config section, which git moves when the branch is renamed. */
export async function resolveBranchNotesName(
  checkout: Checkout,
  repo: string,
  branch: string | undefined,
): Promise<ResolvedName> {
  const namespace = getBranchNamespace(repo);
  const owner = branch ?? getDetachedOwner(checkout);
  const idsByBranch = readConfigBySubsection(checkout, 'branch', branchIdConfigKey);
  // A forced rename or copy onto a branch leaves it with both ids.
  const ids = idsByBranch.get(owner) ?? [];
  const id = ids.length === 1 ? ids[0] : undefined;
  const configuredIds = new Set([...idsByBranch.values()].flat());
  const claims = readClaims(namespace);
  const claimsWithId = claims.filter((each) => ids.includes(each.id ?? ''));
  const claim =
    // A copied branch has the same id, so it counts as renamed only if the original branch no longer has that id.
    claimsWithId.find((each) => !idsByBranch.get(each.owner)?.includes(each.id ?? '')) ??
    claimsWithId.find((each) => each.owner === owner) ??
    claims.findLast((each) => each.owner === owner && !configuredIds.has(each.id ?? ''));
  if (claim?.owner === owner && claim.id === id) return { name: claim.name, remadeAt: claim.remadeAt };

  // Git deletes the id with the branch.
  const isRecreated = claim?.id !== undefined && !ids.includes(claim.id);
  const name = claim?.name ?? (await findAvailableName(namespace, owner.replaceAll(' ', '-')));
  const recordClaim = async (lease: Lease): Promise<void> => {
    const claimId = branch && (claim?.id ?? allocateClaimId(id, claims));
    if (claimId && claimId !== id)
      await ignoreExpectedErrors(() => writeConfig(checkout.root, `branch.${owner}.${branchIdConfigKey}`, claimId));
    const storedIds = readConfigBySubsection(checkout, 'branch', branchIdConfigKey).get(owner);
    const remadeAt = isRecreated ? Date.now() : claim?.remadeAt;
    await saveClaim(namespace, { name, owner, id: storedIds?.find((each) => each === claimId), remadeAt }, lease);
  };
  return { name, remadeAt: isRecreated ? Infinity : claim?.remadeAt, recordClaim };
}

/** The spaces prevent a collision with a branch name. Git's name for a worktree is unique, and stable across moves. */
function getDetachedOwner(checkout: Checkout): string {
  return isLinked(checkout) ? `detached HEAD of ${basename(checkout.gitDir)}` : 'detached HEAD';
}

/**
 * Reuses `id`, which another Claude directory may have assigned, unless one of `claims` has it. Otherwise returns a
 * UUID.
 */
function allocateClaimId(id: string | undefined, claims: readonly Claim[]): string {
  return id && !claims.some((claim) => claim.id === id) ? id : crypto.randomUUID();
}
