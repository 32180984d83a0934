import { expect, it } from 'vitest';
import { createPlanDraft, TestRepo } from '../../support/repo';

function createRunInReview() {
  const run = TestRepo.create().open(createPlanDraft(1));
  run.commit('Work');
  run.close(1);
  return run;
}

it.each<[string, (run: TestRepo) => unknown, string[]]>([
  ['unlogged-commits', (run) => run.commit('A late fix'), ['recover']],
  ['missing-commits', (run) => run.git('reset', '--hard', 'HEAD~'), ['check', '--accept']],
  ['open-questions', (run) => run.runExpectingSuccess(['ask', 'Which port?']), ['answer', '8080']],
])('finish refuses with %s until the named command is run', (code, prepare, fix) => {
  const run = createRunInReview();
  prepare(run);
  expect(run.runExpectingJsonError(['finish', '--allow-failing-tests']).code).toBe(code);
  expect(run.runExpectingError(['finish'])).toContain(`binnacle ${fix[0]}`);
  expect(run.status().actions).not.toContain('finish');
  run.runExpectingSuccess(fix);
  expect(run.json(['finish']).gate).toBe('closed');
});

it('finish fails after failed tests, also stale ones, unless --allow-failing-tests is given', () => {
  const run = createRunInReview();
  run.git('config', 'binnacle.testCommand', 'exit 1');
  run.cli(['verify']);
  expect(run.runExpectingError(['finish'])).toContain('--allow-failing-tests');
  run.write('Work.txt', 'changed');
  expect(run.runExpectingJsonError(['finish']).code).toBe('tests-failed');
  expect(run.json(['finish', '--allow-failing-tests']).gate).toBe('closed');
});

it('no entry is written, and no run is finished, on a detached HEAD', () => {
  const run = TestRepo.create().open(createPlanDraft(1));
  run.git('checkout', '--detach');
  run.commit('On no branch');
  const closeArguments = ['close', '--session', '1', '--all-done', '--draft', '-'];
  expect(run.runExpectingError(closeArguments, '**State:** x')).toContain('Switch to feat/extract-the-client');
  expect(run.runExpectingJsonError(['recover']).code).toBe('detached-head');
  run.git('checkout', '-');
  run.close(1);
  run.git('checkout', '--detach');
  expect(run.runExpectingJsonError(['finish']).code).toBe('detached-head');
  expect(
    run.runExpectingJsonError(['reopen', '--findings', 'x', '--draft', '-'], '- [ ] Session 2 — B: b\nB: b').code,
  ).toBe('detached-head');
});
