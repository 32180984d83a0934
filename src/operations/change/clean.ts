import { existsSync } from 'node:fs';
import { createOutput } from '../../render/results/output';
import { defineOperation } from '../definition';
import { changeRunTool } from '../shared-tools';

export const cleanOperation = defineOperation({
  name: 'clean',
  summary: 'Archive a run that is done and landed, and remove its worktree and branch',
  details:
    'It refuses if anything unmerged or uncommitted would be lost. It fetches nothing. Ignored files are moved aside, except dependencies, caches, build output and copies of the main checkout’s files.',
  effect: 'destructive',
  allowUnattended: false,
  cli: { runOperand: '[ID]' },
  mcp: [{ tool: changeRunTool, action: 'clean' }],
  editor: [{ id: 'clean', title: 'Clean Up Run', icon: 'trash' }],
  async execute(_input, { scope }) {
    const { cleanRun } = await import('../../workflow/clean');
    const { describeCleanResult } = await import('../../render/describe');
    const cleaned = await cleanRun(scope);
    const wasInside = cleaned.worktree !== undefined && !existsSync(scope.folder) && scope.id === undefined;
    const hint = wasInside ? `\nThis folder is gone: go back to ${cleaned.repo}` : '';
    return createOutput(describeCleanResult(cleaned) + hint, { ...cleaned, place: 'archived' });
  },
});
