import { defineOperation } from '../definition';

export const pushOperation = defineOperation({
  name: 'push',
  summary: 'Hand the run over: send its branch and its data to a git remote',
  details:
    'The data goes in a ref under refs/binnacle/, and both move or neither. Uncommitted files and personal notes stay here.',
  input: {
    remote: { type: 'string', operand: '[REMOTE]' },
    allowSecrets: { type: 'boolean', help: 'Send it although something in it looks like a secret' },
  },
  effect: 'destructive',
  allowUnattended: false,
  cli: { handlesInterrupt: true },
  editor: [
    {
      id: 'handOver',
      title: 'Hand Over Run',
      icon: 'cloud-upload',
      when: 'binnacle.actions =~ /\\bpush\\b/ && binnacle.hasRemote',
    },
  ],
  execute: async ({ remote, allowSecrets }, { scope, signal }) =>
    (await import('../../render/results/handover')).executePush(scope, { remote, allowsSecrets: allowSecrets, signal }),
});
