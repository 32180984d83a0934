import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { removeLocks } from '../support/locks';
import { createPlanDraft, TestRepo } from '../support/repo';

const openArgs = ['open', '--task', 'Retry', '--no-plan', '--draft', '-'];

describe.skipIf(process.platform === 'win32')('a killed open', () => {
  function createKilledOpen() {
    const repo = TestRepo.create();
    repo.commit('Ignore', '.gitignore', '.env\n');
    repo.withInterrupt('SIGKILL', 'binnacle.md').cli(openArgs, { input: createPlanDraft(1) });
    removeLocks(repo);
    return { repo, worktree: repo.at(`${repo.path}.worktrees/retry`) };
  }

  it.each([
    ['an ignored file', '.env', true],
    ['an untracked file in an incomplete checkout', 'notes.txt', false],
    ['an edit in an incomplete checkout', 'First-commit.txt', false],
  ])('keeps %s when it is retried after a kill', (_, path, hasIndex) => {
    const { repo, worktree } = createKilledOpen();
    if (!hasIndex) rmSync(join(repo.path, '.git/worktrees/retry/index'));
    worktree.write(path, 'user data');
    expect(repo.json(openArgs, createPlanDraft(1)).worktree).toBe(worktree.path);
    expect(worktree.read(`../retry.kept/${path}`)).toBe('user data');
  });

  it('does not move a worktree that gained a commit after the kill', () => {
    const { repo, worktree } = createKilledOpen();
    const head = worktree.commit('Work');
    expect([repo.runExpectingJsonError(openArgs, createPlanDraft(1)).code, worktree.git('rev-parse', 'HEAD')]).toEqual([
      'branch-in-use',
      head,
    ]);
  });

  it('can be repeated after a kill at any step', () => {
    const repo = TestRepo.create();
    const restoreSnapshot = repo.save();
    let step = 1;
    for (
      ;
      repo
        .withInterrupt('SIGKILL', step)
        .cli(openArgs, { input: createPlanDraft(1) })
        .stderr.includes('interrupted');
      step++
    ) {
      removeLocks(repo);
      repo.cli(openArgs, { input: createPlanDraft(1) });
      expect(repo.json(['list']), `step ${step}`).toMatchObject([
        { gate: 'continue', worktree: `${repo.path}.worktrees/retry` },
      ]);
      restoreSnapshot();
    }
    expect(step).toBeGreaterThan(3);
  });
});
