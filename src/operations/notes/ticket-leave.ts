import { defineOperation } from '../definition';
import { ticketTool } from '../shared-tools';

export const ticketLeaveOperation = defineOperation({
  name: 'ticket leave',
  summary: 'Clear the lane and its stage. Stops stay until they are answered',
  effect: 'destructive',
  target: 'directory',
  allowUnattended: false,
  mcp: [{ tool: ticketTool, action: 'leave' }],
  editor: [{ id: 'leaveLane', title: 'Leave Ticket Lane', when: 'isWorkspaceTrusted && binnacle.hasLane' }],
  execute: async (_input, { getWorktree }) =>
    (await import('../../render/results/tickets')).executeTicketLeave(getWorktree()),
});
