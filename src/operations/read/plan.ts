import { defineOperation } from '../definition';

export const planOperation = defineOperation({
  name: 'plan',
  summary: 'Print the plan draft that a Markdown task list gives',
  input: { markdown: { type: 'file', operand: 'FILE', required: true } },
  effect: 'read',
  target: 'directory',
  allowUnattended: true,
  execute: async ({ markdown }) => (await import('../../render/results/plan')).createPlanOutput(markdown),
});
