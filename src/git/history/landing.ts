import { createKeyIndex } from '../../common/index-by';
import { runGit, toLiteralPathspec } from '../command';
import { findMergeBase } from './commits';
import { barePatchFlags } from './diffs';

// Detects whether a branch's changes are in another branch. Branch deletion depends on it, so only exact matches count.

const exactDiffFlags = ['--no-renames', '--no-ext-diff', '--no-textconv', '--no-relative', '--no-color', '--no-abbrev'];
const baseLogArgs = ['log', '--no-show-signature', '--full-history', '--topo-order'];
const patchFlags = [...barePatchFlags, '--no-abbrev', '--diff-algorithm=myers', '--no-prefix'];
const [maxPatchedFiles, maxCandidates] = [300, 200];

type GitReader = (args: readonly string[], paths?: readonly string[], input?: string) => Promise<string>;

/** Returns true if `head` was merged, rebased or squashed into `tip` and not reverted. Later edits are ignored. */
export async function hasLandedOn(root: string, head: string, tip: string): Promise<boolean> {
  const from = await findMergeBase(root, head, [tip]);
  if (!from || from === head || from === tip) return from === head;

  const readGitOutput: GitReader = (args, paths = [], input) =>
    runGit(root, [...args, '--', ...paths.map(toLiteralPathspec)], {
      input,
      offline: true,
      maxBytes: 64 * 1024 * 1024,
    });
  const raw = [...exactDiffFlags, '--raw', '-z'];
  const [netChanges = [], branchChanges = [], baseChanges = []] = await Promise.all(
    [
      ['diff-tree', '-r', ...raw, from, head],
      ...[head, tip].map((to) => [...baseLogArgs, '--format=', ...raw, `${from}..${to}`]),
    ].map(async (args) => parseVersionChanges(await readGitOutput(args))),
  );
  const [getBranchChanges, getBaseChanges] = [
    createKeyIndex(branchChanges, ({ path }) => [path]),
    createKeyIndex(baseChanges, ({ path }) => [path]),
  ];
  const isRevertedOnBase = (path: string): boolean =>
    getBaseChanges(path).some(({ before }) => before === getBaseChanges(path)[0]?.after);
  if (
    netChanges.some(({ path }) => getBaseChanges(path).length === 0) ||
    netChanges.every(({ path }) => isRevertedOnBase(path))
  )
    return false;

  // Include files that the branch changed and then restored, because the base may contain the intermediate version.
  const finalVersions = new Map([...branchChanges.toReversed(), ...netChanges].map(({ path, after }) => [path, after]));
  const differing = [...finalVersions].flatMap(([path, final]) => {
    const branchVersions = new Set([final, ...getBranchChanges(path).map(({ after }) => after)]);
    const newestMatch = getBaseChanges(path).find(({ after }) => branchVersions.has(after));
    return getBaseChanges(path).length === 0 || newestMatch?.after === final ? [] : path;
  });
  return (
    differing.length === 0 ||
    (differing.length <= maxPatchedFiles && hasSameHunks(readGitOutput, differing, { from, head, tip }))
  );
}

/** Parses `raw` in git's order, newest first. `before` and `after` are each a file mode followed by a blob id. */
function parseVersionChanges(raw: string): { path: string; before: string; after: string }[] {
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
    ([, oldMode = '', mode = '', oldBlob = '', blob = '', path = '']) => ({
      path,
      before: oldMode + oldBlob,
      after: mode + blob,
    }),
  );
}

/** Returns true if one base commit has every hunk of the branch in `paths`, at the same line numbers. */
async function hasSameHunks(
  readGitOutput: GitReader,
  paths: readonly string[],
  { from, head, tip }: Record<'from' | 'head' | 'tip', string>,
): Promise<boolean> {
  const listCommitsUpTo = async (to: string): Promise<string[]> =>
    (await readGitOutput([...baseLogArgs, '--format=%H', `--max-count=${maxCandidates}`, `${from}..${to}`], paths))
      .split('\n')
      .filter(Boolean);
  const [branchCommits, candidates] = await Promise.all([listCommitsUpTo(head), listCommitsUpTo(tip)]);
  // Diff every commit against `from`, so that all line numbers refer to the same version.
  const pairs = [head, tip, ...branchCommits, ...candidates].map((sha) => `${sha} ${from}\n`).join('');
  const diffs = await readGitOutput(['diff-tree', '--stdin', '--always', '-r', ...patchFlags], paths, pairs);
  const [expectedHunks = new Set<string>(), tipHunks = new Set<string>(), ...others] = diffs
    .split(/^[0-9a-f]{40,64}\n/m)
    .slice(1)
    .map(parseHunkKeys);
  const hasRevertedHunk = others
    .slice(0, branchCommits.length)
    .some((interim) => [...interim].some((hunk) => tipHunks.has(hunk) && !expectedHunks.has(hunk)));
  return (
    !hasRevertedHunk &&
    others
      .slice(branchCommits.length)
      .some((candidateHunks) => [...expectedHunks].every((hunk) => candidateHunks.has(hunk)))
  );
}

/** Returns a key for each hunk, including its path and old line range. A mode or binary change counts as a hunk. */
function parseHunkKeys(patches: string): Set<string> {
  return new Set(
    patches.split(/^(?=diff --git )/m).flatMap((file) => {
      const [header = '', ...hunks] = file.split(/^(?=@@ )/m);
      const headerChanges =
        header.match(hunks.length > 0 ? /^(?:new|deleted) .*/gm : /^(?:new|deleted|index) .*/gm) ?? [];
      return [...headerChanges, ...hunks].map(
        (hunk) => header.slice(0, header.indexOf('\n')) + hunk.replace(/^(@@ \S+).*/, '$1'),
      );
    }),
  );
}
