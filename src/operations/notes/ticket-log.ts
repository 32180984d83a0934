import { defineOperation } from '../definition';
import { ticketTool } from '../shared-tools';

export const ticketLogOperation = defineOperation({
  name: 'ticket log',
  summary: 'Add a dated line to docs/work/<ticket>/handoff.md',
  details:
    'It also puts the branch in the ticket’s lane, which every brief shows until `ticket leave` or `ticket close`.',
  input: {
    text: { type: 'text', operand: 'TEXT...', required: true },
    kind: {
      type: 'string',
      choices: {
        stop: 'It is a question that waits on the user',
        answer: 'It is the user’s answer, which ends that wait',
      },
      mcp: false,
    },
    question: { type: 'string', value: 'ID', help: 'The stop that is answered, where several are open' },
    stage: { type: 'string', value: 'NAME', help: 'The stage that the ticket is now in' },
    lane: { type: 'string', value: 'NAME', help: 'The kind of work, such as feature or bug' },
    ticket: { type: 'string', value: 'KEY', help: 'The ticket (default: the current one)', mcp: 'key' },
  },
  effect: 'record',
  target: 'directory',
  allowUnattended: false,
  mcp: [
    { tool: ticketTool, action: 'step' },
    ...['stop', 'answer'].map((kind) => ({ tool: ticketTool, action: kind, preset: { kind } })),
  ],
  editor: [
    {
      id: 'logTicket',
      title: 'Log Ticket Step, Stop or Answer',
      when: 'isWorkspaceTrusted && (binnacle.hasTicket || binnacle.hasStops)',
    },
  ],
  execute: async (input, { getWorktree }) =>
    (await import('../../render/results/tickets')).executeTicketLog(getWorktree(), {
      ...input,
      kind: input.kind ?? 'step',
    }),
});
