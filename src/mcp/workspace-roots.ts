import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { BinnacleError, ignoreExpectedErrors } from '../common/errors';
import { findCheckout, findRepo } from '../git/checkout';
import { isFile, resolveRealPath } from '../platform/fs/files';
import { expandHome } from '../platform/fs/paths';
import { findRun } from '../runs/load/find';
import { getBinnacleLocation } from '../runs/location';
import { getActiveRunDirectory } from '../runs/scope';
import { z } from './sdk';

// Resolves the checkout that a tool call targets.

/** `shortTimeoutMs` applies after a `roots/list` request has failed. */
const [rootsTimeoutMs, shortTimeoutMs] = [3000, 250];

/** Less strict than the protocol's schema, because some clients send paths instead of URIs. */
const rootsSchema = z.object({ roots: z.array(z.object({ uri: z.string() })) });

function parseRootUri(uri: string): string[] {
  if (isAbsolute(uri)) return [uri];
  try {
    return [fileURLToPath(uri)];
  } catch {
    // The URI is remote, or is not a file URI.
    return [];
  }
}

/** Requests the roots on every call, because the server's cwd does not change when the client enters a worktree. */
export function createRootResolver(server: McpServer['server'], initialDirectory: string): () => Promise<string> {
  let directories: string[] = [];
  let timeout = rootsTimeoutMs;
  return async () => {
    // If the request fails, reuse the previous roots.
    const response = await server.request({ method: 'roots/list' }, rootsSchema, { timeout }).catch(() => undefined);
    timeout = response ? rootsTimeoutMs : shortTimeoutMs;
    directories = response?.roots.flatMap(({ uri }) => parseRootUri(uri)) ?? directories;
    const [first = initialDirectory] = directories;
    if (!resolveRealPath(first)) throw new BinnacleError('not-found', `The client’s folder ${first} does not exist.`);
    // The first root is the client's working directory. If it is not a checkout, use the first root that has a run.
    return findCheckout(first) ? first : (directories.find(hasBinnacleFile) ?? first);
  };
}

export function hasBinnacleFile(directory: string): boolean {
  const checkout = findCheckout(directory);
  return checkout !== undefined && isFile(getBinnacleLocation(checkout).file);
}

/** Resolves `requested`, a path, run id or branch, to a worktree of the same repo. */
export async function resolveWorktreeArgument(directory: string, requested: unknown): Promise<string> {
  const usageError = new BinnacleError(
    'usage',
    '"worktree" must be the path of a worktree of this repo, or the id of its run.',
  );
  if (typeof requested !== 'string') throw usageError;
  const path = resolve(directory, expandHome(requested));
  const checkout = resolveRealPath(path) ? findCheckout(path) : undefined;
  // A run id takes precedence over a subdirectory of the same name.
  const byName = isAbsolute(requested) ? undefined : await ignoreExpectedErrors(() => findRun(directory, requested));
  if (byName) return getActiveRunDirectory(byName);
  // A server started outside any repo accepts any checkout.
  if (checkout && checkout.commonDir === (findRepo(directory) ?? checkout).commonDir) return checkout.root;
  throw usageError;
}
