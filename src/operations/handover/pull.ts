import { BinnacleError } from '../../common/errors';
import { defineOperation } from '../definition';

export const pullOperation = defineOperation({
  name: 'pull',
  summary: 'Take a run over from a git remote; with no ID, update the run here or list the remote’s',
  input: {
    id: { type: 'string', operand: '[ID]' },
    remote: { type: 'string', value: 'NAME', help: 'By default the one that the run came from, or origin' },
    keep: { type: 'string', value: 'SIDE', help: 'Where both went on, which continues: mine or theirs' },
    noWorktree: { type: 'boolean', help: 'Fetch it into the archive, for search, why and report' },
  },
  effect: 'destructive',
  target: 'directory',
  allowUnattended: false,
  cli: { handlesInterrupt: true },
  editor: [
    {
      id: 'takeOver',
      title: 'Take Over Run',
      icon: 'cloud-download',
      when: 'isWorkspaceTrusted && binnacle.hasRemote',
    },
  ],
  async execute({ id, remote, keep, noWorktree }, { scope, signal }) {
    if (keep !== undefined && keep !== 'mine' && keep !== 'theirs')
      throw new BinnacleError('usage', `--keep takes mine or theirs, got "${keep}".`);
    const { executePull } = await import('../../render/results/handover');
    return executePull(scope, id, remote, { keep, withoutWorktree: noWorktree, signal });
  },
});
