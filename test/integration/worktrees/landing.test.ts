import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FakeClaudeSession } from '../../support/hook-events';
import { createPlanDraft, TestRepo } from '../../support/repo';

const branch = 'feat/extract-the-client';
const lines = [...'abcdefghij'].map((letter) => `${letter}\n`).join('');
const commitLineChange = (directory: TestRepo, from: string, to: string) =>
  directory.commit(`Change ${from}`, 'shared.txt', directory.read('shared.txt').replace(`${from}\n`, `${to}\n`));

/** Creates a finished run, and a later base commit that changes the same file. */
function createFinishedRun() {
  const repo = TestRepo.create();
  repo.commit('Shared', 'shared.txt', lines);
  const run = repo.open(createPlanDraft(1));
  run.commit('A1: the client', 'client.ts');
  commitLineChange(run, 'a', 'ours');
  commitLineChange(run, 'ours', 'ours again');
  run.close(1, '**State:** Done.\n**Decisions:**\n- No singleton.');
  run.runExpectingSuccess(['finish']);
  commitLineChange(repo, 'c', 'theirs');
  return { repo, run, isLanded: () => repo.json(['list'])[0].landed };
}
const mergeStrategies = {
  merge: (repo: TestRepo) => repo.git('merge', '--no-edit', branch),
  rebase: (repo: TestRepo) => repo.git('cherry-pick', `main..${branch}`),
  squash: (repo: TestRepo) => [repo.git('merge', '--squash', branch), repo.git('commit', '-m', 'The client (#1)')],
};

describe('clean', () => {
  it.each(Object.entries(mergeStrategies))(
    'after a %s removes the worktree and the branch, and why still finds the entry',
    (_, land) => {
      const { repo, run, isLanded } = createFinishedRun();
      expect([isLanded(), run.runExpectingJsonError(['clean']).code]).toEqual([false, 'not-landed']);
      land(repo);
      commitLineChange(repo, 'ours again', 'later');
      expect([isLanded(), run.status().actions]).toEqual([true, expect.arrayContaining(['clean'])]);
      expect(run.runExpectingSuccess(['clean'])).toContain(`go back to ${repo.path}`);
      expect([existsSync(`${repo.path}.worktrees`), repo.git('branch', '--list', branch)]).toEqual([false, '']);
      repo.git('reflog', 'expire', '--expire=now', '--all');
      repo.git('gc', '--prune=now');
      expect(repo.runExpectingSuccess(['why', 'client.ts:1'])).toContain('No singleton');
      expect(repo.json(['list'])).toMatchObject([{ place: 'archived', landed: true, gate: 'none' }]);
      expect(repo.runExpectingSuccess(['report', branch])).toMatch(/What was done[^]*the client[^]*No singleton\.\n$/);
    },
  );

  it.each<[string, string, (run: TestRepo, repo: TestRepo) => unknown]>([
    ['a later commit', 'not-landed', (run) => commitLineChange(run, 'j', 'j ')],
    [
      'a later change of mode',
      'not-landed',
      (run) => [run.run('chmod', ['+x', 'shared.txt']), run.git('commit', '-am', 'Mode')],
    ],
    ['a later deletion', 'not-landed', (run) => [run.git('rm', 'client.ts'), run.git('commit', '-m', 'Undo')]],
    ['a later undoing', 'not-landed', (run) => commitLineChange(run, 'ours again', 'a')],
    ['a revert on the base', 'not-landed', (_, repo) => repo.git('revert', '--no-edit', 'HEAD')],
    ['an untracked file', 'uncommitted-work', (run) => run.write('draft.txt', 'x')],
    ['a living agent', 'worktree-in-use', (run) => new FakeClaudeSession(run).start()],
    ['the user’s lock', 'worktree-in-use', (run) => run.git('worktree', 'lock', '.')],
    ['another branch in the worktree', 'branch-changed', (run) => run.git('switch', '-c', 'mine')],
  ])('fails on %s, and changes nothing', (_, code, prepare) => {
    const { repo, run } = createFinishedRun();
    mergeStrategies.squash(repo);
    prepare(run, repo);
    expect([run.runExpectingJsonError(['clean']).code, run.status().gate]).toEqual([code, 'closed']);
  });

  it('does not treat an identical line at another position on the base as landed', () => {
    const repo = TestRepo.create();
    repo.commit('Shared', 'shared.txt', lines);
    const run = repo.open(createPlanDraft(1));
    commitLineChange(run, 'a', 'a\ncheck');
    commitLineChange(repo, 'h', 'h\ncheck');
    expect(run.close(1).landed).toBe(false);
  });

  it('fails for a missing worktree that may have been moved, and suggests git worktree repair', () => {
    const { repo, run } = createFinishedRun();
    mergeStrategies.merge(repo);
    renameSync(run.path, `${run.path}-moved`);
    expect(repo.runExpectingError(['clean', branch])).toContain('git worktree repair');
  });

  it('detects a merge on the remote trunk, and backs up ignored files that only the worktree has', () => {
    const { repo, run } = createFinishedRun();
    mergeStrategies.squash(repo);
    repo.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    repo.git('reset', '--hard', 'HEAD~');
    repo.write('.git/info/exclude', `${repo.read('.git/info/exclude')}.env\nnotes/\n`);
    run.write('.env', 'only here');
    run.git('update-index', '--assume-unchanged', 'client.ts');
    for (const path of ['notes/a.md', 'client.ts']) run.write(path, 'only here');
    const { keptIn } = repo.json(['clean', branch]);
    for (const path of ['.env', 'notes/a.md', 'client.ts']) expect(repo.read(join(keptIn, path))).toBe('only here');
  });

  it.each(['lost', 'archived'])('removes the remaining worktree and branch of a run that is %s', (locationState) => {
    const { repo, run } = createFinishedRun();
    mergeStrategies.merge(repo);
    if (locationState === 'lost') repo.git('worktree', 'remove', run.path);
    else run.runExpectingSuccess(['archive']);
    repo.runExpectingSuccess(['clean', branch]);
    expect([existsSync(run.path), repo.git('branch', '--list', branch)]).toEqual([false, '']);
  });

  it('fails before finish, and a run without commits is not landed', () => {
    const repo = TestRepo.create();
    const [run, empty] = [repo.open(createPlanDraft(1)), repo.open(createPlanDraft(1), '--task', 'Empty')];
    run.commit('Work');
    for (const each of [run, empty]) each.close(1);
    mergeStrategies.merge(repo);
    expect([run.status().landed, run.runExpectingJsonError(['clean']).code, empty.status().landed]).toEqual([
      true,
      'wrong-status',
      false,
    ]);
  });
});

it('abandon keeps the work and the reason, also through a restore', () => {
  const repo = TestRepo.create();
  const run = repo.open();
  run.write('draft.txt', 'x');
  expect(run.runExpectingJsonError(['abandon', '--why', ' ']).code).toBe('empty-text');
  const { id } = run.json(['abandon', '--why', 'The vendor dropped the API.']);
  for (const args of [
    ['search', 'vendor'],
    ['report', id],
    ['status', '--run', id],
    ['list', '--json'],
  ])
    expect(repo.runExpectingSuccess(args), args[0]).toContain('The vendor dropped the API.');
  repo.runExpectingSuccess(['restore', id]);
  run.close(1);
  expect([run.read('draft.txt'), run.read()]).toEqual(['x', expect.stringContaining('The vendor dropped the API.')]);
  run.runExpectingSuccess(['archive']);
  expect(repo.json(['list'])[0].abandoned).toBeNull();
});

it('list gives each gate, agent and last activity, and with --all those of every repo', () => {
  const repo = TestRepo.create();
  const [working, crashed] = ['Working', 'Crashed'].map((task) => repo.open(createPlanDraft(1), '--task', task));
  crashed.commit('Work');
  new FakeClaudeSession(working).start();
  const [other, deleted] = ['other', 'gone'].map((name) => {
    repo.git('clone', '.', `../${name}`);
    repo.at(`../${name}`).open();
    return repo.at(`../${name}`);
  });
  rmSync(deleted.path, { recursive: true });
  const runs = repo.json(['list']);
  expect(runs).toMatchObject([
    { gate: 'recover', agent: null, landed: false },
    { gate: 'continue', agent: 'claude' },
  ]);
  expect(Date.parse(runs[0].lastActivity) / 1000).toBeGreaterThanOrEqual(Number(repo.git('log', '-1', '--format=%ct')));
  expect(
    repo
      .at('..')
      .json(['list', '--all'])
      .map((run) => run.repo),
  ).toEqual([repo.path, repo.path, other.path]);
});

it('review gives the diff of the run’s commits, its decisions, its test result and its unlogged commits', () => {
  const repo = TestRepo.create();
  const run = repo.open(createPlanDraft(1));
  run.commit('A1: the client', 'client.ts', 'one\ntwo\n');
  repo.commit('On main');
  run.git('merge', '--no-edit', 'main');
  run.close(1, '**State:** Done.\n**Decisions:**\n- No singleton.\n**Deviations:**\n- Kept the old API.');
  run.commit('Late', 'late.ts');
  expect(run.runExpectingSuccess(['review'])).toMatch(
    /2 files, \+3 −0[^]*Tests: not run[^]*unlogged: \w+ Late[^]*No singleton[^]*Kept the old API[^]*client\.ts: \+2/,
  );
  expect(run.json(['review'])).toMatchObject({
    diff: { added: 3, removed: 0 },
    decisions: ['No singleton.'],
    verification: 'not-run',
  });
});

it('report prints the exact pull request description, also for an archived run', () => {
  const repo = TestRepo.create();
  const run = repo.open(
    undefined,
    '--plan',
    repo.write('../plan.md', '# Plan\n\n## Why\nOrders call fetch by hand.\n\n- a step'),
  );
  const originalSha = run.commit('A1: create the client').slice(0, 7);
  run.commit('wip');
  run.write('draft.txt', 'x');
  run.close(
    1,
    `**State:** Half way.\n**Deviations:**\n- See [the RFC](https://example.com/rfc) and ${originalSha}.\n**Next:** Go on.`,
  );
  run.commit('B1: add backoff');
  run.close(2);
  run.git('reset', '--hard', 'HEAD~');
  run.runExpectingSuccess(
    ['reopen', '--findings', '- Too slow\n  in the loop\n- No test', '--draft', '-'],
    '- [ ] Session 3 — C: fixes\nC: Review fixes\n  C1: speed it up',
  );
  run.close(3, '**State:** Review fixes are in.');
  repo.commit('On main');
  run.git('rebase', 'main');
  const rebasedSha = run.git('rev-parse', '--short', 'HEAD~');
  const expected = `# Extract the client

Orders call fetch by hand.

## What was done

- Client
  - create the client
  - test it
- Review fixes
  - speed it up

## Logged, but no longer on the branch

- B1: add backoff

## Deviations

- See [the RFC](https://example.com/rfc) and ${rebasedSha}.

## Review findings

- Too slow
  in the loop
- No test

## Commits

- ${rebasedSha} A1: create the client
- ${run.git('rev-parse', '--short', 'HEAD')} wip
`;
  expect(run.runExpectingSuccess(['report'])).toBe(expected);
  expect(repo.runExpectingSuccess(['report', run.json(['archive']).id])).toBe(expected);
});
