import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { measureCases } from '../measure/cases.mjs';
import { createCommandLaunch } from './launches.mjs';

const entryCount = 100;

/** Times a first push and a first pull with a local remote, with `git push` and `git fetch` as baselines. */
export async function measureHandover(bench) {
  const project = bench.projectOf(entryCount);
  const { repo, worktree, env, binnacle } = project;
  const [remote, clone] = ['remote.git', 'clone'].map((name) => join(bench.scratch, name));
  const runGit = (cwd, ...args) => execFileSync('git', args, { cwd, env, stdio: 'pipe', encoding: 'utf8' }).trim();
  const { id, branch, baseBranch } = JSON.parse(binnacle(['status', '--json']));
  const resetRemote = () => {
    rmSync(remote, { recursive: true, force: true });
    runGit(repo, 'clone', '--bare', '--no-local', '--single-branch', `--branch=${baseBranch}`, '.', remote);
    runGit(repo, 'update-ref', '-d', `refs/remotes/origin/${branch}`);
  };
  const recreateClone = () => {
    for (const directory of [clone, `${clone}.worktrees`]) rmSync(directory, { recursive: true, force: true });
    runGit(bench.scratch, 'clone', '--no-local', '--single-branch', `--branch=${baseBranch}`, remote, clone);
  };
  const pushToEmptyRemote = () => (resetRemote(), binnacle(['push']));
  const createGitLaunch = (cwd, ...args) => ({ program: 'git', args, cwd, env });
  runGit(repo, 'remote', 'add', 'origin', remote);
  const pushSetup = { each: resetRemote };
  const pullSetup = { given: pushToEmptyRemote, each: recreateClone };
  const cases = [
    {
      name: 'git push',
      launch: createGitLaunch(worktree, 'push', '--porcelain', 'origin', branch),
      ...pushSetup,
      expect: 'Done',
    },
    { name: 'push', launch: createCommandLaunch(project, ['push']), ...pushSetup, expect: 'Sent to origin' },
    {
      name: 'git fetch',
      launch: createGitLaunch(clone, 'fetch', 'origin', branch),
      ...pullSetup,
      expect: () => runGit(clone, 'rev-parse', 'FETCH_HEAD') === runGit(worktree, 'rev-parse', 'HEAD'),
    },
    {
      name: 'pull',
      launch: createCommandLaunch({ worktree: clone, env }, ['pull', id]),
      ...pullSetup,
      expect: 'Took over',
    },
  ];
  await measureCases(bench, project, cases);
}
