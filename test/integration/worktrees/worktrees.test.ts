import { chmodSync, existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FakeClaudeSession } from '../../support/hook-events';
import { cliFile, createPlanDraft, TestRepo } from '../../support/repo';

const openArguments = ['open', '--task', 'Retry', '--no-plan', '--draft', '-'];
const listBranches = (repo: TestRepo) => repo.git('branch', '--format=%(refname:short)').split('\n');
function installPostCheckoutHook(repo: TestRepo, script: string) {
  const file = repo.write('.git/hooks/post-checkout', `#!/bin/sh\n${script}\n`);
  chmodSync(file, 0o755);
  return () => rmSync(file);
}

describe('a new worktree', () => {
  it('is created beside the repo, where git clean cannot delete it, unless binnacle.worktreeDir is set', () => {
    const repo = TestRepo.create();
    const run = repo.open();
    run.write('draft.txt', 'x');
    repo.git('clean', '-xdff');
    expect([run.path, run.read('draft.txt')]).toEqual([`${repo.path}.worktrees/extract-the-client`, 'x']);
    expect(run.open(createPlanDraft(1), '--task', 'Second').path).toBe(`${repo.path}.worktrees/second`);
    repo.git('config', 'binnacle.worktreeDir', 'my [trees]');
    expect(run.open(createPlanDraft(1), '--task', 'Third').path).toBe(join(repo.path, 'my [trees]/third'));
    expect(repo.git('status', '--porcelain')).toBe('');
  });

  it.skipIf(process.platform !== 'linux')(
    'is created inside the repo when the parent directory is read-only or on another file system',
    () => {
      const repo = TestRepo.create();
      chmodSync(join(repo.path, '..'), 0o555);
      const asUser = repo.run(
        'unshare',
        ['--map-user=1000', '--map-group=1000', process.execPath, cliFile, ...openArguments],
        {
          input: createPlanDraft(1),
        },
      );
      chmodSync(join(repo.path, '..'), 0o755);
      expect(asUser.stdout).toContain(join(repo.path, '.claude/worktrees/retry'));

      const mount = TestRepo.createDirectory();
      const script = `mount -t tmpfs none "$PWD" && cd "$PWD" && git init -q && git commit -qm First --allow-empty && "$@"`;
      const mounted = mount.run(
        'unshare',
        ['-rm', 'sh', '-c', script, 'sh', process.execPath, cliFile, ...openArguments],
        {
          input: createPlanDraft(1),
        },
      );
      expect(mounted.stdout).toContain(join(mount.path, '.claude/worktrees/retry'));
    },
  );

  it('gets a unique branch name for a title in any script', () => {
    const repo = TestRepo.create();
    const branchNames = ['添加重试', '修复登录', 'Добавить повторы', '???', '!!!'].map(
      (task) => repo.open(createPlanDraft(1), '--task', task).status().branch,
    );
    expect(branchNames.slice(0, 3)).toEqual(['feat/tian-jia-chong-shi', 'feat/xiu-fu-deng-lu', 'feat/dobavit-povtory']);
    expect(new Set(branchNames).size).toBe(5);
  });

  it('uses its own copy of a tracked plan, including uncommitted edits', () => {
    const repo = TestRepo.create();
    repo.git('branch', 'earlier');
    repo.commit('Plan', 'docs/plan.md');
    const clean = repo.open(createPlanDraft(1), '--plan', 'docs/plan.md');
    repo.write('docs/plan.md', 'Edited');
    const edited = repo.open(createPlanDraft(1), '--task', 'Edited', '--plan', 'docs/plan.md');
    repo.git('switch', '--force', 'earlier');
    expect(clean.status()).toMatchObject({
      gate: 'continue',
      planPath: join(clean.path, 'docs/plan.md'),
      git: { dirty: 0 },
    });
    expect(edited.read(edited.status().planPath)).toBe('Edited');
  });

  it('uses its own copy of a plan that was deleted from the main checkout', () => {
    const repo = TestRepo.create();
    const plan = repo.write('plan.md', 'The plan');
    const run = repo.open(createPlanDraft(1), '--plan', plan);
    run.commit('Plan', 'plan.md');
    rmSync(plan);
    expect(run.status()).toMatchObject({ planPath: join(run.path, 'plan.md'), problems: [] });
  });
});

describe('worktree setup', () => {
  function createRepoWithIgnoredFiles() {
    const repo = TestRepo.create();
    repo.commit('Ignore', '.gitignore', '.env\n*.key\nnode_modules/\n');
    for (const path of ['.env', 'certs/a b.key', 'node_modules/x/index.js', 'untracked.txt']) repo.write(path, path);
    return repo;
  }

  it('lists the missing ignored files when no setup is configured', () => {
    expect(createRepoWithIgnoredFiles().runExpectingSuccess(openArguments, createPlanDraft(1))).toMatch(
      /^The worktree lacks \.env, node_modules\/: .*$/m,
    );
    expect(TestRepo.create().runExpectingSuccess(openArguments, createPlanDraft(1))).not.toContain('lacks');
  });

  it('copies the ignored files listed in .worktreeinclude, and then runs binnacle.setupCommand', () => {
    const repo = createRepoWithIgnoredFiles();
    chmodSync(join(repo.path, '.env'), 0o600);
    repo.write('.worktreeinclude', '.env\ncerts/\nuntracked.txt\n');
    repo.git('config', 'binnacle.setupCommand', 'cat .env > seen.key');
    const run = repo.open();
    expect([run.read('seen.key'), run.read('certs/a b.key'), statSync(join(run.path, '.env')).mode & 0o777]).toEqual([
      '.env',
      'certs/a b.key',
      0o600,
    ]);
    expect(['untracked.txt', 'node_modules'].filter((path) => existsSync(join(run.path, path)))).toEqual([]);
  });

  it('leaves a usable run when it fails or is cancelled', async () => {
    const repo = TestRepo.create();
    repo.git('config', 'binnacle.setupCommand', 'echo no registry; false');
    expect(repo.runExpectingSuccess(openArguments, createPlanDraft(1))).toMatch(
      /set-up .* failed[^]*no registry[^]*Gate +continue/,
    );
    repo.git('config', 'binnacle.setupCommand', 'touch ../started; sleep 60');
    const { child, done } = repo.start([...openArguments, '--branch', 'slow'], createPlanDraft(1));
    await expect.poll(() => existsSync(`${repo.path}.worktrees/started`), { timeout: 10_000 }).toBe(true);
    child.kill('SIGINT');
    expect([(await done).status, repo.json(['status', '--run', 'slow']).gate]).toEqual([0, 'continue']);
  });
});

describe.skipIf(process.platform === 'win32')('a failed open', () => {
  it('is rolled back after a failing hook, and never deletes a pre-existing branch', () => {
    const repo = TestRepo.create();
    repo.git('branch', 'mine');
    const removeHook = installPostCheckoutHook(repo, 'touch left; echo no lfs >&2; exit 1');
    expect(repo.runExpectingError(openArguments, createPlanDraft(1))).toMatch(
      /no lfs[^]*post-checkout[^]*Moved left .*kept-files\/retry$/m,
    );
    expect(readdirSync(join(repo.path, '.git/binnacle/kept-files/retry'))).toEqual(['left']);
    repo.runExpectingError([...openArguments, '--branch', 'mine'], createPlanDraft(1));
    expect([listBranches(repo), existsSync(`${repo.path}.worktrees`)]).toEqual([['main', 'mine'], false]);
    removeHook();
    expect(repo.json(openArguments, createPlanDraft(1)).gate).toBe('continue');
  });
});

it('open --here replaces Claude Code’s worktree lock with Binnacle’s, and archive removes it', () => {
  const repo = TestRepo.create();
  repo.git('worktree', 'add', '../made');
  repo.git('worktree', 'lock', '--reason', 'claude session made (pid 1)', '../made');
  const run = repo.at('../made').open(createPlanDraft(1), '--here');
  expect(repo.git('worktree', 'list', '--porcelain')).toMatch(/^locked .*Binnacle/m);
  run.runExpectingSuccess(['archive']);
  expect(repo.git('worktree', 'list', '--porcelain')).not.toContain('locked');
});

describe('after the repo is moved', () => {
  function createMovedRepo(isInside: boolean) {
    const before = TestRepo.create();
    if (isInside) before.git('config', 'binnacle.worktreeDir', '.claude/worktrees');
    const old = before.open();
    old.write('draft.txt', 'precious');
    const repo = before.at('../moved');
    renameSync(before.path, repo.path);
    return { before, repo, run: isInside ? repo.at('.claude/worktrees/extract-the-client') : old };
  }

  it.each([true, false])(
    'a command in its worktree suggests git worktree repair, and restore repairs it (inside: %s)',
    (isInside) => {
      const { repo, run } = createMovedRepo(isInside);
      repo.write('First-commit.txt', 'changed');
      for (const args of [['status'], ['note', 'x'], ['ticket', 'checkpoint', '--draft', '-']])
        expect(run.runExpectingError(args, 'Plan: x')).toContain(`git worktree repair "${run.path}"`);
      expect(new FakeClaudeSession(run).start()).toContain('git worktree repair');
      expect(repo.git('rev-list', '--count', 'HEAD')).toBe('1');
      expect(repo.json(['restore']).worktree).toBe(run.path);
      expect([run.status().gate, run.read('draft.txt')]).toEqual(['continue', 'precious']);
    },
  );

  it.each([true, false])('restore creates nothing at the repo’s previous path (inside: %s)', (isInside) => {
    const { before, repo, run } = createMovedRepo(isInside);
    rmSync(isInside ? run.path : join(run.path, '..'), { recursive: true });
    expect(repo.json(['restore']).worktree.startsWith(repo.path)).toBe(true);
    expect([before.path, `${before.path}.worktrees`].filter(existsSync)).toEqual([]);
  });
});

describe('restore', () => {
  it.each(['remote', 'local'])(
    'recreates a deleted branch at its newest tip, the %s one, and reports the SHA',
    (newer) => {
      const repo = TestRepo.create();
      const run = repo.open();
      const first = run.commit('One');
      run.status();
      const second = run.commit('Two');
      if (newer === 'local') run.status();
      repo.git('update-ref', 'refs/remotes/fork/feat/extract-the-client', newer === 'remote' ? second : first);
      repo.git('worktree', 'remove', run.path);
      repo.git('branch', '-D', 'feat/extract-the-client');
      expect(repo.runExpectingSuccess(['restore'])).toContain(`was made again at ${second.slice(0, 7)}`);
      expect(run.git('rev-parse', 'HEAD')).toBe(second);
    },
  );

  it('keeps the submodule commits of a worktree whose directory is missing', () => {
    const repo = TestRepo.create();
    const run = repo.open();
    run.git('-c', 'protocol.file.allow=always', 'submodule', 'add', TestRepo.create().path, 'library');
    const unpushed = run.at('library').commit('Unpushed');
    rmSync(run.path, { recursive: true });
    const directory = join(repo.path, '.git/binnacle/kept-files/extract-the-client-modules');
    expect(repo.runExpectingSuccess(['restore'])).toContain(directory);
    repo.git('fetch', join(directory, 'library'), 'HEAD');
    expect(repo.git('rev-parse', 'FETCH_HEAD')).toBe(unpushed);
  });

  it('succeeds for a locked worktree whose directory is missing, also when run twice concurrently', async () => {
    const repo = TestRepo.create();
    const run = repo.open();
    repo.git('worktree', 'lock', run.path);
    rmSync(run.path, { recursive: true });
    const restoreSnapshot = repo.save();
    expect(repo.runExpectingSuccess(['restore'])).toContain('with its lock');
    restoreSnapshot();
    await Promise.all([1, 2].map(() => repo.start(['restore']).done));
    expect([run.status().gate, readdirSync(`${repo.path}.worktrees`)]).toEqual(['continue', ['extract-the-client']]);
  });
});
