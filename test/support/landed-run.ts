import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { expect } from 'vitest';
import { createPlanDraft, TestRepo } from './repo';

export const landedRunId = 'feat-extract-the-client';
export const landedRunBranch = 'feat/extract-the-client';

export function createLandedRun(ignoreRules: string[], files: Record<string, string> = {}) {
  const repo = TestRepo.create();
  repo.commit('Ignore', '.gitignore', ignoreRules.join('\n'));
  const run = repo.open(createPlanDraft(1));
  run.commit('A1: the manifest', 'app/package.json');
  run.close(1);
  run.runExpectingSuccess(['finish']);
  repo.git('merge', landedRunBranch);
  for (const [path, content] of Object.entries(files)) run.write(path, content);
  return { repo, run };
}

export function listRelativeFiles(repo: TestRepo, directory: string) {
  return repo
    .listFiles(directory)
    .map((file) => relative(directory, file))
    .sort();
}

export function expectRunRemoved(repo: TestRepo, run: TestRepo) {
  expect([existsSync(run.path), repo.git('branch', '--list', landedRunBranch)]).toEqual([false, '']);
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(repo.json(['list'])).toMatchObject([{ place: 'archived', landed: true }]);
}
