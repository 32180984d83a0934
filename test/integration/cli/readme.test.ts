import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { cliFile, TestRepo } from '../../support/repo';

it('the README’s example runs unmodified and prints the quoted output', () => {
  const readme = readFileSync(new URL('../../../README.md', import.meta.url), 'utf8');
  const example = /```sh\n(binnacle open[^]*?)```/.exec(readme)![1];
  const script = `binnacle() { "${process.execPath}" "${cliFile}" "$@"; }\n${example}`;
  const { status, stdout, stderr } = TestRepo.create().run('sh', ['-ec', script]);
  expect([status, stderr]).toEqual([0, '']);
  const quoted = /```text\n([^]*?)```/.exec(readme)![1].split('\n');
  expect(stdout.split('\n')).toEqual(expect.arrayContaining(quoted));
  expect(stdout).toMatch(/Gate: continue[^]*- Start B1 with listOrders\.[^]*Subtask: A1[^]*Decision: Three attempts/);
});
