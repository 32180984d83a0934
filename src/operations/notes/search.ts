import { BinnacleError } from '../../common/errors';
import { defineOperation } from '../definition';

export const searchOperation = defineOperation({
  name: 'search',
  summary: 'Search the repo’s runs, worklogs, states, memory and tickets',
  details: 'Finds what holds every word, whatever its case or accents. ABC-12 does not find ABC-123.',
  input: {
    query: { type: 'string', operand: 'QUERY...', required: true },
    limit: { type: 'string', value: 'N', help: 'How many results to show (default: 20)' },
  },
  effect: 'read',
  target: 'directory',
  allowUnattended: true,
  editor: [{ id: 'search', title: 'Search Runs and Notes', icon: 'search', when: 'binnacle.hasFolder' }],
  async execute(input, { scope }) {
    const limit = Number(input.limit ?? 20);
    if (!Number.isInteger(limit) || limit < 1)
      throw new BinnacleError('usage', `--limit takes a positive integer, got "${input.limit ?? ''}".`);
    return (await import('../../render/results/search')).searchRecords(scope.folder, input.query, limit);
  },
});
