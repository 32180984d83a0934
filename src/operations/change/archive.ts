import { createOutput } from '../../render/results/output';
import { defineOperation } from '../definition';
import { changeRunTool } from '../shared-tools';

export const archiveOperation = defineOperation({
  name: 'archive',
  summary: 'Take the run out of its worktree, or file a lost run away',
  effect: 'destructive',
  allowUnattended: false,
  cli: { runOperand: '[ID]' },
  mcp: [{ tool: changeRunTool, action: 'archive' }],
  editor: [{ id: 'archive', title: 'Archive Run', icon: 'archive' }],
  async execute(_input, { scope }) {
    const id = await (await import('../../workflow/abandon')).archiveRun(scope);
    const text = `Archived run ${id}. It stays searchable, and \`binnacle restore ${id}\` brings it back.`;
    return createOutput(text, { id, place: 'archived' });
  },
});
