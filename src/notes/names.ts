import { join } from 'node:path';
import * as v from 'valibot';
import { findUniqueName } from '../common/strings';
import { listDirectory, readJson } from '../platform/fs/files';
import type { Lease } from '../platform/fs/lease';
import { getClaudeDirectory, isSafeFileName } from '../platform/fs/paths';
import { replaceJson } from '../platform/fs/write';

/**
 * The ownership of a name. If two repositories, directories or branches map to one name, the first to write gets it.
 */
const claimSchema = v.object({
  name: v.string(),
  /** A path, or a branch. */
  owner: v.string(),
  /** Also stored with the owner, so that the claim still matches after a move or a rename. */
  id: v.optional(v.string()),
  origin: v.optional(v.string()),
  /** When the branch was detected as deleted and recreated, in epoch milliseconds. */
  remadeAt: v.optional(v.number()),
});
export type Claim = v.InferOutput<typeof claimSchema>;

export interface Namespace {
  /** The name of its claims file, relative to `binnacle/names/`. */
  registryName: string;
  /** The directory that holds the files or directories with these names. */
  directory: string;
  suffixes: readonly string[];
  reserved?: readonly string[];
}

const maxNameLength = 150;

export function getClaimsFile(registryName: string): string {
  return join(getClaudeDirectory(), 'binnacle', 'names', `${registryName}.json`);
}

export function readClaims({ registryName }: Namespace): Claim[] {
  const claims = readJson(getClaimsFile(registryName), v.object({ claims: v.array(v.unknown()) }))?.claims ?? [];
  return claims.filter((claim) => v.is(claimSchema, claim));
}

export function saveClaim(namespace: Namespace, claim: Claim, lease: Lease): Promise<void> {
  return replaceClaim(namespace, claim.name, [claim], lease);
}

export function deleteClaim(namespace: Namespace, name: string, lease: Lease): Promise<void> {
  return replaceClaim(namespace, name, [], lease);
}

async function replaceClaim(namespace: Namespace, name: string, replacements: Claim[], lease: Lease): Promise<void> {
  const claims = [...readClaims(namespace).filter((claim) => claim.name !== name), ...replacements];
  await replaceJson(getClaimsFile(namespace.registryName), { version: 1, claims }, { private: true, lease });
}

/** Returns a file name for `requestedName`, with a numeric suffix if the name is taken in `namespace`. */
export async function findAvailableName(namespace: Namespace, requestedName: string): Promise<string> {
  const { directory, suffixes, reserved = [] } = namespace;
  const getFileNames = (name: string): string[] => suffixes.map((suffix) => name + suffix);
  const foldCase = (name: string): string => name.normalize().toLowerCase();
  const claimed = new Set(
    [...reserved, ...readClaims(namespace).map(({ name }) => name)].flatMap(getFileNames).map(foldCase),
  );
  const existingFiles = listDirectory(directory);
  const literalName = requestedName.replaceAll('/', '-');
  // Existing files keep their name, even if `toSafeFileName` would change it.
  const baseName = getFileNames(literalName).some((file) => existingFiles.includes(file))
    ? literalName
    : await toSafeFileName(literalName);

  return findUniqueName(baseName, (name) => {
    const files = getFileNames(name);
    if (files.some((file) => claimed.has(foldCase(file)))) return true;
    // Unclaimed existing files belong to the owner whose name matches exactly.
    const collidingFiles = existingFiles.filter((file) =>
      files.some((candidate) => foldCase(candidate) === foldCase(file)),
    );
    const collidesWithStateFile = name.endsWith('.state') && existingFiles.includes(name.replace(/state$/, 'md'));
    return (
      collidesWithStateFile ||
      collidingFiles.some(
        (file) => name !== baseName || !files.some((candidate) => candidate.normalize() === file.normalize()),
      )
    );
  });
}

async function toSafeFileName(name: string): Promise<string> {
  if (isSafeFileName(name)) return name;
  const { default: filenamify } = await import('filenamify');
  // File systems limit names in bytes, and a UTF-16 code unit takes up to 3.
  const maxLength = Buffer.byteLength(name) > maxNameLength ? maxNameLength / 3 : maxNameLength;
  return filenamify(name, { replacement: '-', maxLength });
}
