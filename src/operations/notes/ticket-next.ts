import { defineOperation } from '../definition';
import { ticketTool } from '../shared-tools';
import { saveStateDetails, saveStateInput } from './ticket-checkpoint';

export const ticketNextOperation = defineOperation({
  name: 'ticket next',
  summary: 'Test, commit, save the state, and move to ticket KEY',
  details: saveStateDetails,
  input: { key: { type: 'string', operand: 'KEY', required: true }, ...saveStateInput },
  effect: 'destructive',
  target: 'directory',
  allowUnattended: false,
  cli: { handlesInterrupt: true },
  mcp: [{ tool: ticketTool, action: 'next' }],
  editor: [{ id: 'nextTicket', title: 'Next Ticket', when: 'isWorkspaceTrusted && binnacle.hasFolder' }],
  execute: async (input, { getWorktree, signal }) =>
    (await import('../../render/results/tickets')).executeTicketSave(getWorktree(), { ...input, signal }),
});
