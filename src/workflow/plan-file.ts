import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BinnacleError, ignoreExpectedErrors } from '../common/errors';
import { findUniqueName, foldCaseAndAccents, isLatin, toSlug } from '../common/strings';
import { findCheckout, type Checkout } from '../git/checkout';
import { isTracked, readWorkingTree } from '../git/working-tree';
import { isFile, listDirectory, readRange } from '../platform/fs/files';
import { getClaudeDirectory, getRelativePathWithin, isWithinDirectory, resolveLinks } from '../platform/fs/paths';
import { replaceFile } from '../platform/fs/write';
import { toBranchSlug } from '../worktrees/worktree-path';

/** A file, approved text that has no file yet, none, or whichever saved plan matches the task. */
export type PlanSource = { file: string } | { text: string } | 'none' | 'find';

function getPlansDirectory(): string {
  return join(getClaudeDirectory(), 'plans');
}

/** Preserves non-Latin characters. Otherwise two titles that share one Latin word would match. */
function toNameKey(text: string): string {
  return isLatin(text) ? toSlug(text) : foldCaseAndAccents(text).trim();
}

/** Returns the saved plans whose file name or title matches `task` or `branch`. Modification times are ignored. */
export async function findMatchingPlans(task: string, branch: string): Promise<string[]> {
  const expectedKeys = new Set([toNameKey(task), await toBranchSlug(branch)].filter(Boolean));
  return listDirectory(getPlansDirectory())
    .map((name) => ({ name, file: join(getPlansDirectory(), name) }))
    .filter(({ name, file }) => {
      if (!name.endsWith('.md') || !isFile(file)) return false;
      const title = /^\ufeff?#\s+(?:plan\s?[:—–-]\s*)?(.+)/im.exec(readRange(file, 0, 2000).toString())?.[1] ?? '';
      const stem = toNameKey(name.slice(0, -3));
      return [stem, stem.replace(/-\d{1,2}$/, ''), toNameKey(title)].some((each) => expectedKeys.has(each));
    })
    .map(({ file }) => file);
}

/**
 * Validates `source`, and returns a function that gives the plan's path. Nothing is written until that is called, so a
 * failed `open` leaves no plan file.
 */
export async function resolvePlan(
  source: PlanSource,
  task: string,
  branch: string,
): Promise<(worktree: Checkout) => Promise<string | undefined>> {
  if (source === 'none') return () => Promise.resolve(undefined);
  if (source === 'find') {
    const matches = await findMatchingPlans(task, branch);
    if (matches.length < 2) return () => Promise.resolve(matches[0]);
    throw new BinnacleError('several-plans', 'Several saved plans match this task.', { files: matches });
  }
  if ('file' in source) {
    if (isFile(source.file)) return (worktree) => copyTrackedPlan(source.file, worktree);
    throw new BinnacleError(
      'not-found',
      `There is no plan file at ${source.file}. Give the right path, or the plan’s text.`,
    );
  }
  if (!source.text.trim()) throw new BinnacleError('empty-text', 'The plan text is empty.');
  return async () => savePlan(await toBranchSlug(branch), source.text);
}

/**
 * Returns the path of `file` in `worktree` if another checkout tracks it, since it would change with that checkout's
 * branch. Otherwise returns `file`.
 */
async function copyTrackedPlan(file: string, worktree: Checkout): Promise<string> {
  const resolvedFile = resolveLinks(file);
  const sourceCheckout = await ignoreExpectedErrors(() => findCheckout(dirname(resolvedFile)));
  const path =
    sourceCheckout?.commonDir === worktree.commonDir &&
    sourceCheckout.gitDir !== worktree.gitDir &&
    getRelativePathWithin(sourceCheckout.root, resolvedFile);
  if (!sourceCheckout || !path || !(await isTracked(sourceCheckout, path))) return file;
  const worktreeFile = join(worktree.root, path);
  if (isFile(worktreeFile) && readFileSync(worktreeFile).equals(readFileSync(resolvedFile))) return worktreeFile;
  // Copy the user's current version, unless that would overwrite an uncommitted edit in `worktree`.
  if (
    !isWithinDirectory(worktree.root, worktreeFile) ||
    (await readWorkingTree(worktree, 'all', `:(literal)${path}`)).changes.length > 0
  )
    return file;
  await replaceFile(worktreeFile, readFileSync(resolvedFile));
  return worktreeFile;
}

/** Saves `text` under an unused name based on `stem`. An existing plan may be another run's, so none is overwritten. */
export function savePlan(stem: string, text: string | Buffer): string {
  mkdirSync(getPlansDirectory(), { recursive: true });
  const getPlanFile = (name: string): string => join(getPlansDirectory(), `${name}.md`);
  const file = getPlanFile(findUniqueName(stem, (name) => isFile(getPlanFile(name))));
  writeFileSync(file, text, { flag: 'wx', mode: 0o600 });
  return file;
}
