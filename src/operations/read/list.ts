import { defineOperation } from '../definition';
import { statusTool } from '../shared-tools';

export const listOperation = defineOperation({
  name: 'list',
  summary: 'List every run of the repo: live, lost and archived',
  input: { all: { type: 'boolean', help: 'Of every repo that has had a run on this machine', mcp: false } },
  effect: 'read',
  target: 'directory',
  allowUnattended: true,
  mcp: [{ tool: statusTool, action: 'list' }],
  execute: async (input, { scope }) => (await import('../../render/results/list')).executeList(scope.folder, input),
});
