import { createGitError, runGit, streamGit } from '../command';

// Objects as `git push` packs them: no replace refs, attributes, text conversion or diff drivers.

/** Bounds git's own memory: large blobs are streamed, and little of a pack is cached or mapped. */
const memorySettings = [
  'bigFileThreshold=1m',
  'deltaBaseCacheLimit=32m',
  'packedGitWindowSize=8m',
  'packedGitLimit=32m',
];
const rawObjectFlags = ['--no-replace-objects', ...memorySettings.flatMap((setting) => ['-c', `core.${setting}`])];
const newlineByte = 0x0a;

/** A path whose object differs from that of every parent. */
export interface ObjectChange {
  /** Undefined for a staged change. */
  commit: string | undefined;
  path: string;
  /** Undefined if `path` was deleted. */
  objectId: string | undefined;
  /** False for a tree, a submodule and a deletion. */
  isBlob: boolean;
  /** The objects at `path` in the parents. Empty if `path` was added. */
  previousIds: string[];
}

/** Returns those of `ids` that this repository has. A partial clone does not fetch the others. */
export async function filterExistingIds(root: string, ids: readonly string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const options = { input: `${ids.join('\n')}\n`, offline: true };
  const output = await runGit(
    root,
    [...rawObjectFlags, 'cat-file', '--batch-check=%(objectname)', '--buffer'],
    options,
  );
  return output.match(/^[\da-f]+$/gm) ?? [];
}

/**
 * Returns the ids that `git rev-list` prints for `tips` without `excludedTips`, by `kind`: the commits,
 * parents first, or all objects that a push would pack.
 */
export async function listReachableIds(
  root: string,
  tips: readonly string[],
  excludedTips: readonly string[],
  kind: 'commits' | 'objects',
): Promise<string[]> {
  const flags = kind === 'objects' ? ['--objects', '--no-object-names'] : ['--topo-order', '--reverse'];
  const input = [...tips, ...excludedTips.map((tip) => `^${tip}`), ''].join('\n');
  const output = await runGit(root, [...rawObjectFlags, 'rev-list', ...flags, '--stdin'], { input });
  return output.split('\n').filter(Boolean);
}

/** Returns the changes of `commits`, including root commits, merges and directories. */
export async function listCommitChanges(root: string, commits: readonly string[]): Promise<ObjectChange[]> {
  if (commits.length === 0) return [];
  const args = [...rawObjectFlags, 'diff-tree', '--stdin', '--root', '-r', '-t', '-c', ...rawDiffFlags];
  return parseRawDiff(await runGit(root, [...args, '--ignore-submodules=none'], { input: `${commits.join('\n')}\n` }));
}

export const rawDiffFlags = ['--raw', '-z', '--no-abbrev', '--no-renames'];

/** Parses `output` of a diff command that was given `rawDiffFlags`. */
export function parseRawDiff(output: string): ObjectChange[] {
  const changes: ObjectChange[] = [];
  let commit: string | undefined;
  // One colon per parent, then the modes and the ids (the parents' first), the status and the path.
  for (const [, commitId, colons = '', header = '', path = ''] of output.matchAll(
    /([\da-f]+)\0|(:+)([^\0]*)\0([^\0]*)\0/g,
  )) {
    if (commitId) {
      commit = commitId;
      continue;
    }
    const fields = header.split(' ');
    const ids = fields.slice(colons.length + 1, -1).map((id) => (/^0+$/.test(id) ? undefined : id));
    const objectId = ids.pop();
    const isBlob = /^1[02]/.test(fields[colons.length] ?? '');
    changes.push({ commit, path, objectId, isBlob, previousIds: ids.filter((id) => id !== undefined) });
  }
  return changes;
}

/**
 * Streams the object of each of `requests` from one git process. `chunks` must be read to its end before the next
 * result is requested, and is undefined if `objectName` (an id, or `COMMIT:PATH` without a newline) does not exist.
 */
export async function* streamObjects<Request extends { objectName: string }>(
  root: string,
  requests: readonly Request[],
): AsyncGenerator<{ request: Request; chunks: AsyncIterable<Buffer> | undefined }> {
  if (requests.length === 0) return;
  const input = requests.map(({ objectName }) => `${objectName}\n`).join('');
  const output = streamGit(root, [...rawObjectFlags, 'cat-file', '--batch=%(objectsize)', '--buffer'], { input });
  let buffer: Buffer = Buffer.alloc(0);

  async function readChunk(): Promise<Buffer> {
    const result = await output.next();
    if (result.done) throw createGitError('The output of git cat-file ended inside an object', '.');
    return result.value;
  }
  async function readLine(): Promise<string> {
    while (!buffer.includes(newlineByte)) buffer = Buffer.concat([buffer, await readChunk()]);
    const line = buffer.subarray(0, buffer.indexOf(newlineByte));
    buffer = buffer.subarray(line.length + 1);
    return line.toString();
  }
  async function* readContent(byteCount: number): AsyncGenerator<Buffer> {
    for (let remaining = byteCount; remaining > 0;) {
      if (buffer.length === 0) buffer = await readChunk();
      const chunk = buffer.subarray(0, remaining);
      buffer = buffer.subarray(chunk.length);
      remaining -= chunk.length;
      yield chunk;
    }
    await readLine();
  }

  try {
    for (const request of requests) {
      const header = await readLine();
      yield { request, chunks: /^\d+$/.test(header) ? readContent(Number(header)) : undefined };
    }
  } finally {
    await output.return();
  }
}
