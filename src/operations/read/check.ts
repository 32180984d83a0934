import { defineOperation } from '../definition';
import { changeRunTool, statusTool } from '../shared-tools';

export const checkOperation = defineOperation({
  name: 'check',
  summary: 'Find problems in a binnacle; exit 1 while an error remains',
  input: {
    fix: { type: 'boolean', help: 'Mend what can be mended, and put back what was changed', mcp: false },
    accept: {
      type: 'boolean',
      help: 'Take edits of old entries or frozen parts, and missing commits, as deliberate',
      mcp: false,
    },
  },
  effect: 'destructive',
  allowUnattended: ({ fix, accept }) => !fix && !accept,
  cli: { runOperand: '[PATH]' },
  mcp: [
    { tool: statusTool, action: 'check' },
    { tool: changeRunTool, action: 'fix', preset: { fix: true }, order: 2 },
  ],
  editor: [
    { id: 'fixProblems', title: 'Fix Problems', icon: 'wand', when: 'binnacle.actions =~ /\\bfix\\b/' },
    {
      id: 'acceptChanges',
      title: 'Accept Edited Entries and Missing Commits',
      when: 'binnacle.actions =~ /\\baccept\\b/',
    },
  ],
  execute: async (input, { scope }) => (await import('../../render/results/check')).executeCheck(scope, input),
});
