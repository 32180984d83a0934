import { mkdtempSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { TestRepo } from '../../support/repo';
import { agents } from './agents';
import { ScriptedModel, type Step } from './model';
import { startSandbox } from './sandbox';
import { Terminal } from './terminal';

/** Creates a repo and a sandbox, and installs the plugin for `agentNames`. HOME has spaces and non-ASCII characters. */
export async function setUpConnectedAgents(...agentNames: string[]) {
  const home = mkdtempSync(join(homedir(), 'Zoë’s '));
  const repo = new TestRepo(join(home, 'app'), { HOME: home });
  repo.write('../.gitconfig', new TestRepo(homedir()).read('.gitconfig'));
  repo.at('..').git('init', 'app');
  repo.commit('First commit');
  for (const { settings } of Object.values(agents))
    for (const [path, text] of Object.entries(settings)) repo.write(join(home, path), text);
  const plugins: string[] = agentNames.map((name) => repo.json(['install', '--agent', name]).folder);
  const sandbox = await startSandbox({ home });
  onTestFinished(() => sandbox.close());

  /** Runs `program` until it exits, with `steps` as the model's replies. */
  const run = async (program: string, args: string[], { path }: TestRepo, steps: Step[] = []) => {
    const process = sandbox.launch(program, { cwd: path, args });
    const [model, lines] = [new ScriptedModel(process, steps), [] as string[]];
    process.onLine = (line) => lines.push(line);
    const { exitCode, stderr } = await process.end();
    return { model, exitCode, stderr, stdout: lines.join('\n') };
  };
  const session = async (name: string, directory: TestRepo, steps: Step[], prompt = 'Continue.') => {
    const worktrees = repo.listFiles('.git').flatMap((file) => /.*\/worktrees\/[^/]+(?=\/HEAD$)/.exec(file) ?? []);
    const gitDirectories = ['objects', 'refs', 'logs'].map((part) => join(repo.path, '.git', part));
    const { model, exitCode, stderr } = await run(
      name,
      agents[name].headless(prompt, [...gitDirectories, ...worktrees]),
      directory,
      steps,
    );
    expect(exitCode, stderr).toBe(0);
    expect(model.steps).toEqual([]);
    return model;
  };
  const terminal = ({ path }: TestRepo, command: string) => new Terminal(sandbox, path, command);
  return { home, repo, plugins, sandbox, run, session, terminal };
}
