import type { TestRepo } from '../../support/repo';
import { setUpConnectedAgents } from './agent-setup';
import type { Turn } from './client';

export const createBashCall = (command: string) => ({ tool: 'Bash', input: { command } });
export const createMcpCall = (name: string, input: object = {}) => ({
  tool: `mcp__plugin_binnacle_binnacle__${name}`,
  input,
});
export const createCommitCall = (name: string) =>
  createBashCall(`echo x > ${name}.txt && git add ${name}.txt && git commit -m '${name}: work'`);
export const getLastRequestText = (turn: Turn) => turn.requestTexts.at(-1);
export const getToolErrors = (turn: Turn) => turn.toolResults.filter(({ isError }) => isError);

export async function setUpClaudePlugin() {
  const {
    repo,
    sandbox,
    plugins: [plugin],
  } = await setUpConnectedAgents('claude');
  const start = ({ path }: TestRepo, ...args: string[]) =>
    sandbox.startClient({ cwd: path, args: ['--permission-mode=default', ...args] });
  /** Returns the example draft in the SKILL.md of `skill`. */
  const example = (skill: string) =>
    /```markdown\n([^]*?)\n```/.exec(repo.read(`${plugin}/skills/${skill}/SKILL.md`))![1];
  return { repo, plugin, start, example };
}
