import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { demoRuns } from './demo-runs.mjs';
import { projectRoot } from './support/project.mjs';

/** Creates a sample repo with runs in different states, using the built CLI. `parentDirectory` is also HOME. */
export function createDemoRepo(parentDirectory, inheritedEnv) {
  const repo = join(parentDirectory, 'shop');
  const env = { ...inheritedEnv, HOME: parentDirectory, USERPROFILE: parentDirectory };
  const runProgram = (program, cwd, args, input) =>
    execFileSync(program, args, { cwd, env, input, encoding: 'utf8', stdio: 'pipe' });
  const runGit = (cwd, ...args) => runProgram('git', cwd, args);
  const runCli = (cwd, args, input) =>
    runProgram(process.execPath, cwd, [join(projectRoot, 'dist', 'cli.js'), ...args], input);
  const commitFile = (cwd, subject, file, text) => {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    appendFileSync(join(cwd, file), text);
    runGit(cwd, 'add', file);
    runGit(cwd, 'commit', '-m', subject);
    return runGit(cwd, 'rev-parse', '--short', 'HEAD').trim();
  };

  writeFileSync(join(parentDirectory, '.gitconfig'), '[user]\nname = Demo\nemail = demo@example.com\n');
  runGit(parentDirectory, 'init', '--initial-branch=main', repo);
  commitFile(repo, 'List orders', 'src/orders.ts', "export const listOrders = () => fetch('/orders');\n");

  runGit(
    repo,
    'config',
    'binnacle.agentCommand',
    `"${process.execPath}" "${join(projectRoot, 'scripts', 'scripted-agent.mjs')}"`,
  );

  const worktrees = {};
  for (const [name, { task, branch, draft, plan, play }] of Object.entries(demoRuns)) {
    const planFile = join(parentDirectory, `${name}-plan.md`);
    if (plan) writeFileSync(planFile, plan);
    const flags = [
      '--task',
      task,
      '--branch',
      branch,
      '--draft',
      '-',
      '--json',
      ...(plan ? ['--plan', planFile] : ['--no-plan']),
    ];
    const { worktree } = JSON.parse(runCli(repo, ['open', ...flags], draft));
    worktrees[name] = worktree;
    play({
      commit: (...args) => commitFile(worktree, ...args),
      close: (session, entry) => runCli(worktree, ['close', '--session', String(session), '--draft', '-'], entry),
      binnacle: (...args) => runCli(worktree, args),
      hook: (event) =>
        runCli(worktree, ['hook'], JSON.stringify({ hook_event_name: event, session_id: name, cwd: worktree })),
      removeWorktree: () => runGit(repo, 'worktree', 'remove', worktree),
    });
  }

  const state = '**Plan:** Round each line, then add.\n**Rejected approaches:** Floats: the totals drift by a cent.';
  runCli(repo, ['ticket', 'next', 'SHOP-42', '--draft', '-'], state);
  runCli(repo, ['ticket', 'log', '--stage', 'design', '--stop', 'Round half up, or half to even?']);
  runCli(repo, ['note', 'Totals are kept in cents. Floats were ruled out: they drift on long orders.']);
  runCli(repo, ['note', '--memory', 'The payment service is not idempotent, so never retry a POST to it.']);
  return { repo, home: parentDirectory, worktrees };
}
