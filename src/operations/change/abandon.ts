import { createOutput } from '../../render/results/output';
import { defineOperation } from '../definition';
import { changeRunTool } from '../shared-tools';

export const abandonOperation = defineOperation({
  name: 'abandon',
  summary: 'Archive the run as given up; its worktree and branch stay',
  input: { why: { type: 'string', value: 'TEXT', required: true, help: 'The reason' } },
  effect: 'destructive',
  allowUnattended: false,
  cli: { runOperand: '[ID]' },
  mcp: [{ tool: changeRunTool, action: 'abandon' }],
  editor: [{ id: 'abandon', title: 'Abandon Run' }],
  async execute({ why }, { scope }) {
    const id = await (await import('../../workflow/abandon')).abandonRun(scope, why);
    const text = `Archived run ${id} as given up. No work was deleted, and \`binnacle restore ${id}\` brings it back.`;
    return createOutput(text, { id, place: 'archived' });
  },
});
