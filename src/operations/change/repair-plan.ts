import { defineOperation } from '../definition';
import { reportStatus } from '../run-output';
import { changeRunTool } from '../shared-tools';

export const repairPlanOperation = defineOperation({
  name: 'repair-plan',
  summary: 'Point the run at its plan’s new PATH, or put the kept copy back',
  input: { path: { type: 'string', operand: '[PATH]' } },
  effect: 'destructive',
  allowUnattended: false,
  mcp: [{ tool: changeRunTool, action: 'repair_plan', order: 1 }],
  editor: [{ id: 'repairPlan', title: 'Repair Plan', icon: 'tools' }],
  async execute({ path }, { getRunTarget, resolvePath }) {
    const { repairPlan } = await import('../../workflow/repair-plan');
    const run = await repairPlan(await getRunTarget(), path && resolvePath(path));
    return reportStatus(run, 'Repaired the plan. The next entry will note it.');
  },
});
