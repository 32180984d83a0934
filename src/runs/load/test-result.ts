import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreExpectedErrors } from '../../common/errors';
import { formatTruncatedList } from '../../common/strings';
import type { TestResult } from '../../format/model';
import type { Checkout } from '../../git/checkout';
import { hasSameFileContent, hasSameStatSignature, listTrackedChangesSince } from '../../git/file-state';
import { readWorkingTree, type FileChange } from '../../git/working-tree';
import { binnaclePath } from '../location';
import type { Run } from '../model/run';
import type { TestRun } from '../store/records/test-runs';
import { listUncommittedChanges } from './uncommitted';

export interface CurrentFileState {
  checkout: Checkout;
  head: string | undefined;
  changes: readonly FileChange[];
}

/** Returns the worst result of `testRuns` for `currentFiles`. If that is undefined, every result is stale. */
export async function evaluateTestRuns(
  testRuns: readonly TestRun[],
  currentFiles: CurrentFileState | undefined,
): Promise<TestResult> {
  // Skip deleted packages, whose failures could never be cleared.
  const runs = testRuns.filter(
    ({ folder: directory }) => !currentFiles || existsSync(join(currentFiles.checkout.root, directory)),
  );
  const isCurrentByIndex = await Promise.all(
    runs.map(async (run) => currentFiles && ignoreExpectedErrors(() => isTestRunCurrent(run, currentFiles))),
  );
  return getWorstTestResult(runs, isCurrentByIndex);
}

export function getWorstTestResult(
  runs: readonly TestRun[],
  isCurrentByIndex: readonly (boolean | undefined)[] = [],
): TestResult {
  const outcomes = runs.map(({ passed }, index) =>
    isCurrentByIndex[index] ? (passed ? 'passed' : 'failed') : passed ? 'stale' : 'stale-failure',
  );
  const outcome = (['failed', 'stale-failure', 'passed', 'stale'] as const).find((each) => outcomes.includes(each));
  const directories = runs.filter((_, index) => outcomes[index] === outcome).map(({ folder: directory }) => directory);
  return {
    outcome: outcome ?? 'not-run',
    folders: directories.includes('') ? undefined : formatTruncatedList(directories, 5) || undefined,
  };
}

/** Compares file contents only, so committing the tested files keeps the result current. */
async function isTestRunCurrent(
  { files, outputs }: TestRun,
  { checkout, head, changes: listedChanges }: CurrentFileState,
): Promise<boolean> {
  for (const fileRecord of files.changed) if (!(await hasSameFileContent(checkout, fileRecord))) return false;
  const changes = listedChanges.some(({ path }) => path.endsWith('/'))
    ? (await readCurrentFileState(checkout)).changes
    : listedChanges;
  const listPaths = (untracked: boolean): string[] =>
    changes.filter(({ code }) => (code === '??') === untracked).map(({ path }) => path);
  const tracked = head === files.head ? listPaths(false) : await listTrackedChangesSince(checkout, files.head);
  const tested = new Set(files.changed.map(({ path }) => path.replace(/\/$/, '')));
  if (!tracked?.every((path) => tested.has(path) || path.startsWith(binnaclePath))) return false;
  const generatedPaths = new Set(
    outputs.filter((fileRecord) => hasSameStatSignature(checkout, fileRecord)).map(({ path }) => path),
  );
  return listPaths(true).every((path) => tested.has(path.replace(/\/$/, '')) || generatedPaths.has(path));
}

/** Lists untracked files individually instead of by directory. */
export async function readCurrentFileState(checkout: Checkout): Promise<CurrentFileState> {
  const tree = await readWorkingTree(checkout, 'all');
  return { checkout, head: tree.head, changes: await listUncommittedChanges(checkout, tree) };
}

/** Returns this machine's last test result, or else that of the newest entry that has one. */
export function getLastTestResult({ tests, binnacle }: Pick<Run, 'tests' | 'binnacle'>): TestResult | undefined {
  return !tests || tests.outcome === 'not-run' ? binnacle.entries.find((entry) => entry.tests)?.tests : tests;
}

export function isFailure(result: TestResult | undefined): boolean {
  return result?.outcome === 'failed' || result?.outcome === 'stale-failure';
}
