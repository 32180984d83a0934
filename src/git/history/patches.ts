import { hasErrorCode } from '../../common/errors';
import { computeChecksum } from '../../platform/fs/checksum';
import { isPartialClone, type Checkout } from '../checkout';
import { runGit, toLiteralPathspec } from '../command';
import { runGitLog } from './commits';
import { barePatchFlags, splitLogRecords } from './diffs';

/** A commit's changes to one file. `added` and `removed` are line hashes, in patch order. */
export interface FilePatch {
  path: string;
  /** A prefix of the blob id, or empty if the file does not exist. */
  before: string;
  after: string;
  added: string[];
  removed: string[];
  /** The hash of each hunk's context line, which in source code is usually the function header. */
  places: string[];
  /** True if the patch was too large or unavailable, so that only the blob ids are known. */
  opaque?: boolean | undefined;
}

export interface Patch {
  /** A checksum of the exact changed lines, in order. A rebase without conflicts preserves it. */
  checksum: string;
  files: FilePatch[];
}

const maxCommitsPerCall = 500;
const maxFilesRead = 200;
const maxPatchBytes = 8 * 1024 * 1024;
/** Limits the failed attempts, in a partial clone, to find the commits whose blobs are available locally. */
const maxFailures = 16;

// A rename is a deletion plus an addition, so that the changes of several commits can be summed.
const rawFlags = [
  '--no-walk=unsorted',
  '--format=%x00%H',
  '--raw',
  '--no-abbrev',
  '--root',
  '--no-renames',
  '--no-relative',
];
const patchFlags = [...barePatchFlags, '--diff-algorithm=myers', '--indent-heuristic'];

/** Hashes `line` without whitespace, quotes and separators, which a formatter may change. */
export function hashLine(line: string): string {
  const normalized = line.replace(/[\s'"`;,]+/g, '');
  return (/[\p{L}\p{N}]/u.test(normalized) ? '' : '~') + parseInt(computeChecksum(normalized), 16).toString(36);
}

/** Hashes only the first 60 characters of `line`, because git truncates a hunk's context line. */
export function hashHunkContext(line: string): string {
  return hashLine(line.slice(0, 60));
}

/** Returns true if `hash` is of a file mode, or of a line without letters or digits, such as a brace. */
export function isTrivialLineHash(hash: string): boolean {
  return hash.startsWith('~');
}

export function isFileModeHash(hash: string): boolean {
  return /^~1[026]0[067][045]{2}$/.test(hash);
}

/** Returns the patch of each of `shas` that is available locally. Never fetches. */
export async function readPatches(checkout: Checkout, shas: readonly string[]): Promise<Map<string, Patch>> {
  const patches = new Map<string, Patch>();
  let failureCount = 0;
  const collectPatches = async (batch: readonly string[]): Promise<void> => {
    try {
      const output = await runGitLog(checkout.root, [...rawFlags, ...patchFlags], batch, {
        maxBytes: maxPatchBytes,
        offline: true,
      });
      for (const [sha, patch] of parseLog(output, true)) patches.set(sha, patch);
    } catch (error) {
      const lacksBlobs = hasErrorCode(error, 'git-failed') && isPartialClone(checkout);
      if (!lacksBlobs && !hasErrorCode(error, 'too-large')) throw error;
      if (batch.length === 1 || (lacksBlobs && ++failureCount > maxFailures)) {
        for (const [sha, patch] of await readChangedBlobs(checkout, batch)) patches.set(sha, patch);
      } else {
        await collectPatches(batch.slice(0, batch.length >> 1));
        await collectPatches(batch.slice(batch.length >> 1));
      }
    }
  };
  for (let start = 0; start < shas.length; start += maxCommitsPerCall)
    await collectPatches(shas.slice(start, start + maxCommitsPerCall));
  return patches;
}

/** Returns patches with only paths and blob ids, which requires no file contents. */
export async function readChangedBlobs(checkout: Checkout, shas: readonly string[]): Promise<Map<string, Patch>> {
  try {
    return parseLog(await runGitLog(checkout.root, rawFlags, shas, { offline: true }), false);
  } catch (error) {
    if (hasErrorCode(error, 'git-failed') && isPartialClone(checkout)) return new Map();
    throw error;
  }
}

/** Returns `[path, hash]` for each line of the text files `paths` at commit `sha`. */
export async function readLineHashes(root: string, sha: string, paths: readonly string[]): Promise<[string, string][]> {
  if (paths.length === 0) return [];
  const flags = [
    '-I',
    '-z',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '--no-recurse-submodules',
    '-F',
    '-e',
    '',
  ];
  const pathspecs = paths.slice(0, maxFilesRead).map(toLiteralPathspec);
  const output = await runGit(root, ['grep', ...flags, sha, '--', ...pathspecs], {
    maxBytes: maxPatchBytes,
    offline: true,
  });
  return output.split('\n').map((line) => {
    const end = line.indexOf('\0');
    return [line.slice(sha.length + 1, end), hashLine(line.slice(end + 1))];
  });
}

function parseLog(output: string, hasLines: boolean): Map<string, Patch> {
  return new Map(splitLogRecords(output).map((lines) => [lines[0] ?? '', parsePatch(lines, hasLines)]));
}

function parsePatch(lines: readonly string[], hasLines: boolean): Patch {
  const files: FilePatch[] = [];
  let [checksumInput, header, index, inHunks] = ['', '', -1, false];
  for (const line of lines) {
    const file = files[index];
    if (index === -1 && line.startsWith(':')) {
      files.push(parseRawLine(line, hasLines));
      checksumInput += line.slice(0, 14);
    } else if (line.startsWith('diff --git ')) {
      // A file that becomes a symlink has two patches with the same header.
      if (line !== header) index++;
      [header, inHunks] = [line, false];
    } else if (line.startsWith('@@')) {
      inHunks = true;
      const hunkContext = hashHunkContext(line.slice(line.indexOf('@@', 2) + 3));
      if (file && file.places.at(-1) !== hunkContext) file.places.push(hunkContext);
    } else if (file && inHunks && /^[+-]/.test(line)) {
      (line.startsWith('+') ? file.added : file.removed).push(hashLine(line.slice(1)));
      checksumInput += `${line}\n`;
    } else if (file && line.startsWith('Binary files ')) {
      if (file.after) file.added.push(file.after);
      if (file.before) file.removed.push(file.before);
      checksumInput += file.before + file.after;
    }
  }
  return { checksum: computeChecksum(hasLines ? checksumInput : JSON.stringify(files)), files };
}

function parseRawLine(line: string, hasLines: boolean): FilePatch {
  const [oldMode = '', newMode = '', before = '', after = ''] = line.slice(1).split(' ', 4);
  const abbreviateBlobId = (id: string): string => (/^0+$/.test(id) ? '' : id.slice(0, 10));
  const getModeLines = (each: string): string[] => (oldMode === newMode || !Number(each) ? [] : [`~${each}`]);
  return {
    path: unquotePath(line.slice(line.indexOf('\t') + 1)),
    before: abbreviateBlobId(before),
    after: abbreviateBlobId(after),
    added: getModeLines(newMode),
    removed: getModeLines(oldMode),
    places: [],
    ...(!hasLines && { opaque: true }),
  };
}

/** Decodes a path that git quoted as a C string. */
function unquotePath(path: string): string {
  if (!path.startsWith('"')) return path;
  const controls: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };
  return path.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_all, octals: string | undefined, letter: string) =>
    octals
      ? Buffer.from(
          octals
            .split('\\')
            .slice(1)
            .map((octal) => parseInt(octal, 8)),
        ).toString()
      : (controls[letter] ?? letter),
  );
}
