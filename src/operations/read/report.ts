import { createOutput } from '../../render/results/output';
import { defineOperation } from '../definition';
import { statusTool } from '../shared-tools';

export const reportOperation = defineOperation({
  name: 'report',
  summary: 'Print the run as a pull request description',
  effect: 'read',
  allowUnattended: true,
  cli: { runOperand: '[ID]' },
  mcp: [{ tool: statusTool, action: 'report' }],
  editor: [
    {
      id: 'copyReport',
      title: 'Copy Pull Request Description',
      icon: 'copy',
      when: 'binnacle.status || binnacle.hasShelved',
    },
  ],
  async execute(_input, { scope }) {
    const { getRunSource } = await import('../../runs/load/find');
    const { loadRun } = await import('../../runs/load/load-run');
    const { renderRunReport } = await import('../../render/report/report');
    const markdown = await renderRunReport(await loadRun(getRunSource(scope), { required: true }));
    return createOutput(markdown, { markdown });
  },
});
