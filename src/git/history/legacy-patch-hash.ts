import { hasErrorCode } from '../../common/errors';
import { runGitLog } from './commits';
import { barePatchFlags, splitLogRecords } from './diffs';

// Format 1 identified a commit by one number: the sum of the hashes of its added lines minus those of its removed
// lines. A pruned commit cannot be migrated to a patch, so the same number is computed for the commits compared with
// it.

const modulus = 2 ** 48;
const maxPatchBytes = 4 * 1024 * 1024;
const maxCommitsPerCall = 200;
const logFlags = ['--no-walk', '--format=%x00%H', '--root', '--full-index', '--no-prefix', ...barePatchFlags];

export function addSums(sums: readonly number[]): number {
  return sums.reduce((total, sum) => (total + sum + modulus) % modulus, 0);
}

/** Returns undefined if the patch of `sha` exceeds `maxPatchBytes`. */
export async function readChangeSum(root: string, sha: string): Promise<number | undefined> {
  return (await readChangeSums(root, [sha])).get(sha);
}

/**
 * Returns the change sum of each of `shas` whose patch is within `maxPatchBytes`. A sum depends on file names, so a
 * path that is a key of `originalPaths` is hashed under the corresponding value.
 */
export async function readChangeSums(
  root: string,
  shas: readonly string[],
  originalPaths: ReadonlyMap<string, string> = new Map(),
): Promise<Map<string, number>> {
  const toHeader = (path: string): string => `diff --git ${path} ${path}`;
  const headers = new Map([...originalPaths].map(([path, original]) => [toHeader(path), toHeader(original)]));
  const sums = new Map<string, number>();
  const collectSums = async (batch: readonly string[]): Promise<void> => {
    try {
      const output = await runGitLog(root, logFlags, batch, { maxBytes: maxPatchBytes, offline: true });
      for (const [sha = '', ...lines] of splitLogRecords(output)) sums.set(sha, await sumPatch(lines, headers));
    } catch (error) {
      if (!hasErrorCode(error, 'too-large')) throw error;
      if (batch.length === 1) return;
      await collectSums(batch.slice(0, batch.length >> 1));
      await collectSums(batch.slice(batch.length >> 1));
    }
  };
  for (let start = 0; start < shas.length; start += maxCommitsPerCall)
    await collectSums(shas.slice(start, start + maxCommitsPerCall));
  return sums;
}

async function sumPatch(lines: readonly string[], headers: ReadonlyMap<string, string>): Promise<number> {
  const { hash } = await import('node:crypto');
  const terms: number[] = [];
  let [file, blobs, inHunks] = ['', [] as string[], false];
  const addTerm = (sign: number, content = ''): unknown =>
    /^0+$/.test(content) || terms.push(sign * parseInt(hash('md5', file + content).slice(0, 12), 16));
  for (const line of lines) {
    if (line.startsWith('diff --git ')) [file, inHunks] = [headers.get(line) ?? line, false];
    else if (line.startsWith('@@')) inHunks = true;
    else if (inHunks && /^[+-]/.test(line)) addTerm(line.startsWith('+') ? 1 : -1, `\n${line.slice(1)}`);
    else if (/^(?:new|old|deleted) (?:file )?mode /.test(line))
      addTerm(line.startsWith('new') ? 1 : -1, line.slice(-6));
    else if (line.startsWith('index ')) blobs = line.split(/[ .]+/).slice(1, 3);
    else if (line.startsWith('Binary files ')) blobs.forEach((blob, side) => addTerm(side === 0 ? -1 : 1, blob));
  }
  return addSums(terms);
}
