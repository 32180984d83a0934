import { defineOperation } from '../definition';
import { ticketTool } from '../shared-tools';

export const ticketCloseOperation = defineOperation({
  name: 'ticket close',
  summary: 'Write the ticket’s record, and clear its lane',
  input: {
    summary: { type: 'string', value: 'TEXT', help: 'How it ended', mcp: 'text' },
    ticket: { type: 'string', value: 'KEY', help: 'The ticket (default: the current one)', mcp: 'key' },
  },
  effect: 'destructive',
  target: 'directory',
  allowUnattended: false,
  mcp: [{ tool: ticketTool, action: 'close' }],
  editor: [{ id: 'closeTicket', title: 'Close Ticket', when: 'isWorkspaceTrusted && binnacle.hasTicket' }],
  execute: async (input, { getWorktree }) =>
    (await import('../../render/results/tickets')).executeTicketClose(getWorktree(), input),
});
