import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readSessionState } from '../support/hook-events';
import { createPlanDraft } from '../support/repo';
import {
  createBashCall,
  createCommitCall,
  createMcpCall,
  getLastRequestText,
  getToolErrors,
  setUpClaudePlugin,
} from './support/claude-setup';
import type { Client } from './support/client';
import { areClientsAvailable } from './support/sandbox';

/** Opens a run. `begin` starts the client in the main checkout and enters the worktree, as the resume skill does. */
async function setUpRun(plan?: string, { inside = false } = {}) {
  const { repo, start } = await setUpClaudePlugin();
  if (inside) repo.git('config', 'binnacle.worktreeDir', '.claude/worktrees');
  const tree = repo.open(plan);
  const enter = { tool: 'EnterWorktree', input: { path: tree.path } };
  const begin = async (...args: string[]) => {
    const client = start(repo, ...args);
    const turn = await client.sendPrompt('/binnacle:resume', [enter]);
    // The client asks once before it enters a worktree that is outside the repo.
    expect([turn.permissionPrompts.length, getToolErrors(turn)]).toEqual([Number(!inside), []]);
    return { client, turn, told: getLastRequestText(turn)! };
  };
  return { repo, tree, start, enter, begin };
}
const createCloseCall = (session: number) =>
  createMcpCall('close_session', {
    session: String(session),
    draft: '**State:** Fine.\n**Next:** Go on.',
    unfinished: 'all-done',
  });

/** Runs `binnacle status` through `client`, because the sandbox's pids are visible only in its PID namespace. */
async function readGateInSandbox(client: Client) {
  const { toolResults } = await client.sendPrompt('Status?', [createBashCall('binnacle status --json')]);
  return JSON.parse(toolResults[0].text).gate;
}

describe.skipIf(!areClientsAvailable)('what the model receives, starting in the main checkout', () => {
  test('the run list at start-up, and the decisions of session 1 in session 3', async () => {
    const { tree, begin } = await setUpRun(createPlanDraft(4));
    const { client, turn } = await begin();
    expect(turn.requestTexts[0]).toContain(`- Extract the client: gate continue, session 1 of 4, in ${tree.path}`);
    const first = await client.sendPrompt('/binnacle:resume', [
      createBashCall('binnacle decide "Use writeErr — process.emitWarning was rejected."'),
      createMcpCall('decide', { text: 'No singleton — tests need their own.' }),
    ]);
    expect([first.permissionPrompts, getToolErrors(first)]).toEqual([[], []]);
    await client.sendPrompt('Close it.', [createCommitCall('A1'), createCloseCall(1)]);
    await client.sendPrompt('/clear');
    const second = await client.sendPrompt('Session 2.', [createCommitCall('B1'), createCloseCall(2)]);
    expect(second.requestTexts[0]).not.toContain('without closing');
    await client.end();
    const { told } = await begin();
    expect(told).toMatch(/session 3 of 4[^]*Use writeErr — process\.emitWarning was rejected[^]*No singleton/);
    expect(told).not.toContain('without closing');
  });

  test('after SIGKILL before any commit: the changed files, the redacted prompt and the decision', async () => {
    const { repo, tree, start, enter, begin } = await setUpRun();
    const token = ['gh', 'p_', 'Zq7x'.repeat(9)].join('');
    const client = start(repo);
    const pendingTurn = client.sendPrompt(`Keep the old API, and use ${token}.`, [
      enter,
      createMcpCall('decide', { text: 'No singleton.' }),
      createBashCall('echo x > client.ts; sleep 1'),
      createBashCall('touch reached; sleep 60'),
    ]);
    pendingTurn.catch(() => undefined);
    await expect.poll(() => existsSync(`${tree.path}/reached`), { timeout: 30_000 }).toBe(true);
    await client.kill();
    const { turn, told } = await begin();
    expect(turn.requestTexts[0]).toContain('gate continue, ended without closing');
    expect(told).toMatch(
      /ended without closing[^]*client\.ts[^]*Keep the old API, and use \[redacted][^]*No singleton/,
    );
    expect(told).not.toContain('Zq7x');
  });

  test('after a compaction: the committed subtask, the next subtask and the open question', async () => {
    const { client } = await (await setUpRun()).begin();
    await client.sendPrompt('Work.', [
      createCommitCall('A1'),
      createMcpCall('decide', { text: 'No singleton.' }),
      createMcpCall('ask', { text: 'Which port?' }),
    ]);
    await client.sendPrompt('/compact');
    expect(getLastRequestText(await client.sendPrompt('Go on.'))).toMatch(
      /Gate: waiting[^]*Which port\?[^]*Next step\n- A2: test it[^]*A1: create it \(committed[^]*No singleton/,
    );
  });

  test('after an unlogged commit: gate continue in the resumed session, and gate recover in a new one', async () => {
    const { repo, start, begin } = await setUpRun();
    const { client, turn } = await begin();
    await client.sendPrompt('Work.', [createCommitCall('A1')]);
    const concurrent = await begin();
    expect(concurrent.told).toMatch(/Gate: continue.*\nAnother agent session/);
    await client.end();
    expect(await readGateInSandbox(concurrent.client)).toBe('recover');
    await concurrent.client.end();
    const other = await begin();
    expect(other.told).toContain('Gate: recover');
    await other.client.end();
    const resumed = await start(repo, '--resume', turn.sessionId).sendPrompt('Go on.');
    expect(getLastRequestText(resumed)!.split('# Binnacle run').at(-1)).toContain('Gate: continue');
  });

  test('one recover notice after cd into the worktree of a killed session', async () => {
    const { repo, tree, start, begin } = await setUpRun(undefined, { inside: true });
    const { client } = await begin();
    await client.sendPrompt('Work.', [createCommitCall('A1')]);
    await client.kill();
    const next = start(repo);
    await next.sendPrompt('Look.', [createBashCall(`cd "${tree.path}"`)]);
    await next.sendPrompt('And?');
    expect(
      getLastRequestText(await next.sendPrompt('Well?'))!.match(/holds a Binnacle run, with the gate recover/g),
    ).toHaveLength(1);
    expect(await readGateInSandbox(next)).toBe('recover');
  });

  test('no brief in a subagent that compacts', async () => {
    const { client } = await (await setUpRun()).begin();
    const turn = await client.sendPrompt('Delegate.', [
      { tool: 'Agent', input: { description: 'Look', prompt: 'Look around.', run_in_background: false } },
      createBashCall('echo one'),
      { ...createBashCall('echo two'), inputTokens: 390_000 },
      'Looked.',
    ]);
    const compactionIndex = turn.requestTexts.findIndex((text) => text.includes('create a detailed summary'));
    expect(compactionIndex).toBeGreaterThan(0);
    expect(turn.requestTexts[compactionIndex + 1]).toContain('The conversation so far.');
    expect(turn.requestTexts[compactionIndex + 1]).not.toContain('# Binnacle run');
  });

  test('one context warning after a commit at high usage, with a limit within 2,000 tokens of the compaction threshold', async () => {
    const { repo, begin } = await setUpRun();
    const { client } = await begin();
    const setInputTokens = (inputTokens: number, reply: ReturnType<typeof createBashCall>) => ({
      ...reply,
      inputTokens,
    });
    const turn = await client.sendPrompt('Work.', [
      setInputTokens(100_000, createCommitCall('A1')),
      setInputTokens(310_000, createBashCall('ls')),
      setInputTokens(311_000, createCommitCall('A2')),
      setInputTokens(312_000, createCommitCall('B1')),
    ]);
    expect(turn.requestTexts.map((text) => text.split('of the way to its compaction').length - 1)).toEqual([
      0, 0, 0, 1, 1,
    ]);

    const { size } = readSessionState(repo, turn.sessionId).context!;
    const triggersCompaction = async (tokens: number) =>
      (await client.sendPrompt('More.', [setInputTokens(tokens, createBashCall('ls'))])).requestTexts.some((text) =>
        text.includes('create a detailed summary'),
      );
    expect([await triggersCompaction(size - 2000), await triggersCompaction(size + 2000)]).toEqual([false, true]);
  });
});
