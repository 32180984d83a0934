import { defineOperation } from '../definition';
import { statusTool } from '../shared-tools';

export const statusOperation = defineOperation({
  name: 'status',
  summary: 'Show the run here, or in the worktree or file at PATH',
  effect: 'read',
  allowUnattended: true,
  cli: { runOperand: '[PATH]' },
  mcp: [{ tool: statusTool, action: 'status' }],
  execute: async (_input, { scope }) => (await import('../../render/results/status')).executeStatus(scope),
});
