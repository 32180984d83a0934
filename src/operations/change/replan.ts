import { planExample } from '../../render/results/examples';
import { defineOperation } from '../definition';
import { reportStatus } from '../run-output';
import { changeRunTool } from '../shared-tools';

export const replanOperation = defineOperation({
  name: 'replan',
  summary: 'Rewrite the sessions still to come',
  details: `List every open session, and the blocks that are new or changed.\n\nA draft:\n\n${planExample}`,
  input: { draft: { type: 'file', required: true, help: 'The open sessions and their blocks' } },
  effect: 'destructive',
  allowUnattended: false,
  mcp: [{ tool: changeRunTool, action: 'replan' }],
  editor: [{ id: 'replan', title: 'Replan', icon: 'edit' }],
  async execute({ draft }, { getRunTarget }) {
    const { replanRun } = await import('../../workflow/replan');
    return reportStatus(await replanRun(await getRunTarget(), draft), 'Replanned.');
  },
});
