import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createPlanDraft, TestRepo } from '../../support/repo';

const listCodes = (status, field: string) =>
  status.blocks.flatMap(({ subtasks }) => subtasks.filter((each) => each[field]).map(({ code }) => code));
const buildLines = (...names: string[]) => names.map((name) => `const ${name} = load('${name}');\n`).join('');
const filler = Array.from({ length: 12 }, (_, index) => `line${index}`);

/** Closes session 1 of 3 with one commit to `shared.ts`, and one that adds `retry.ts`. */
function createRun(subject = 'feat: retries') {
  const repo = TestRepo.create();
  repo.commit('Base', 'shared.ts', buildLines(...filler));
  const run = repo.open(createPlanDraft(3));
  run.write('retry.ts', buildLines('retry', 'backoff'));
  run.git('add', '.');
  const sha = run.commit(subject, 'shared.ts', buildLines('retry0', ...filler));
  run.close(1);
  return { repo, run, sha };
}

function revertAs(run: TestRepo, subject: string, ...shas: string[]) {
  run.git('revert', '--no-commit', ...shas);
  run.git('commit', '-m', subject);
}

describe.each(['feat: retries', 'A1: retries'])('a subtask whose commit is "%s"', (subject) => {
  it.each<[string, (run: TestRepo, sha: string) => unknown]>([
    ['dropped', (run) => run.git('reset', '--hard', 'HEAD~')],
    [
      'dropped, and that is accepted',
      (run) => [run.git('reset', '--hard', 'HEAD~'), run.runExpectingSuccess(['check', '--accept'])],
    ],
    ['reverted', (run) => run.git('revert', 'HEAD')],
    [
      'reverted under its own code, and logged',
      (run) => [revertAs(run, 'A1: polish', 'HEAD'), run.runExpectingSuccess(['recover'])],
    ],
    [
      'reverted after another change to its file',
      (run, sha) => [
        run.commit('More', 'shared.ts', buildLines('retry0', ...filler, 'more')),
        revertAs(run, 'Tidy', sha),
      ],
    ],
    [
      'reverted, logged, and squashed with other work',
      (run) => {
        run.git('revert', 'HEAD');
        run.runExpectingSuccess(['recover']);
        run.commit('Other work');
        run.runExpectingSuccess(['recover']);
        run.git('reset', '--soft', 'HEAD~3');
        run.git('commit', '-m', 'Squashed');
      },
    ],
    ['reverted along with new work', (run) => [run.git('revert', '--no-commit', 'HEAD'), run.commit('Other work')]],
    [
      'undone in two commits',
      (run) => {
        run.commit('One', 'shared.ts', buildLines(...filler));
        run.status();
        run.git('rm', 'retry.ts');
        run.git('commit', '-m', 'Two');
      },
    ],
  ])('is not done after the commit is %s', (_name, removeWork) => {
    const { repo, run, sha } = createRun(subject);
    removeWork(run, sha);
    const status = run.status();
    expect([listCodes(status, 'done'), listCodes(status, 'lost')]).toEqual([[], ['A1']]);
    for (const command of ['status', 'review'])
      expect(run.runExpectingSuccess([command])).toContain('0 of 3 subtasks done; the branch no longer has A1');
    expect(run.runExpectingSuccess(['resume'])).toContain('logged as done, but reverted or dropped since: A1');
    expect(run.runExpectingSuccess(['report'])).toMatch(
      /^# .*\n\n## Logged, but no longer on the branch\n\n- A1: do A\n/,
    );
    rmSync(join(repo.path, '.git/binnacle/runs', status.id, 'cache'), { recursive: true });
    expect(run.status().blocks).toEqual(status.blocks);
  });
});

it.each<[string, (run: TestRepo) => unknown]>([
  ['reverted and applied again', (run) => [run.git('revert', 'HEAD'), run.status(), run.git('revert', 'HEAD')]],
  ['reverted only in part', (run) => run.commit('Tidy', 'shared.ts', buildLines(...filler))],
  [
    'rewritten',
    (run) => [run.commit('A', 'shared.ts', buildLines('other', ...filler)), run.commit('B', 'retry.ts', 'new\n')],
  ],
  [
    'moved to another file',
    (run) => [run.git('mv', 'retry.ts', 'moved.ts'), run.commit('Move', 'shared.ts', buildLines(...filler))],
  ],
  ['named by a revert’s subject alone', (run) => run.commit('Revert "feat: retries"')],
  ['rebased', (run) => run.git('commit', '--amend', '--no-edit', '--date', '2020-01-01T00:00:00')],
  [
    'reverted, redone and ticked again',
    (run) => [
      run.git('revert', 'HEAD'),
      run.commit('Again'),
      run.close(2, '**State:** x\n**Done:**\n- [x] A1: again\n**Next:** y'),
    ],
  ],
])('a subtask stays done when its commit is %s', (_name, change) => {
  const { run } = createRun();
  change(run);
  expect(listCodes(run.status(), 'done')).toContain('A1');
});

it('a subtask with a reverted commit is done only if another commit of its session remains', () => {
  const run = TestRepo.create().open(createPlanDraft(3));
  run.commit('A1: first attempt');
  run.git('revert', 'HEAD');
  expect(listCodes(run.status(), 'committed')).toEqual([]);
  run.commit('Second attempt');
  run.close(1);
  run.commit('B1: only attempt');
  run.git('revert', 'HEAD');
  expect(listCodes(run.close(2), 'done')).toEqual(['A1']);
});

it('a subtask is done if its commit reverts another subtask, or if it has no commit', () => {
  const { run } = createRun();
  run.git('revert', 'HEAD');
  run.close(2);
  expect(listCodes(run.close(3), 'done')).toEqual(['B1', 'C1']);
});

it('dropping a commit marks only its linked subtask as not done', () => {
  const run = TestRepo.create().open();
  for (const subject of ['A1: create it', 'A2: test it']) run.commit(subject);
  run.close(1);
  run.git('reset', '--hard', 'HEAD~');
  expect(listCodes(run.status(), 'done')).toEqual(['A1']);
});

it.each<[string, (run: TestRepo) => unknown]>([
  ['a commit of another subtask', (run) => [run.git('rm', 'shim.js'), run.git('commit', '-m', 'B1: remove the shim')]],
  [
    'a rewrite in another file',
    (run) => [run.git('rm', 'shim.js'), run.commit('Port it', 'shim.cjs', 'exports.one = 1;\n')],
  ],
])('does not treat %s as a revert', (_name, removeShim) => {
  const run = TestRepo.create().open(createPlanDraft(2));
  run.commit('Add a shim', 'shim.js', 'export const one = 1;\n');
  run.close(1);
  removeShim(run);
  expect(listCodes(run.status(), 'done')).toEqual(['A1']);
  expect(listCodes(run.close(2), 'done')).toEqual(['A1', 'B1']);
  expect(run.runExpectingSuccess(['report'])).not.toMatch(/revert|no longer/);
});

it('names a dropped commit that cannot be attributed to one subtask', () => {
  const run = TestRepo.create().open();
  for (const subject of ['add a', 'add b']) run.commit(subject);
  run.close(1);
  run.git('reset', '--hard', 'HEAD~');
  run.runExpectingSuccess(['check', '--accept']);
  expect(run.runExpectingSuccess(['status'])).toContain('2 of 3 subtasks done; some of their commits are no longer');
  expect(run.runExpectingSuccess(['report'])).toContain('## Logged, but no longer on the branch\n\n- add b\n');
});

it('keeps lost work and failed tests in the report after the branch is cleaned', () => {
  const repo = TestRepo.create();
  const run = repo.open(`${createPlanDraft(1)}\n  A2: more`);
  for (const subject of ['A1: kept', 'A2: dropped']) run.commit(subject);
  run.close(1);
  run.git('reset', '--hard', 'HEAD~');
  run.runExpectingSuccess(['check', '--accept']);
  run.git('config', 'binnacle.testCommand', 'exit 1');
  run.cli(['verify']);
  const { id, branch } = run.json(['finish', '--allow-failing-tests']);
  repo.git('merge', branch);
  repo.runExpectingSuccess(['clean', id]);
  expect(repo.runExpectingSuccess(['report', id])).toMatch(
    /- kept\n\n\*\*Tests:\*\* failed\.\n\n## Logged, but no longer on the branch\n\n- A2: more/,
  );
});
