import { appendFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getRepoOrThrow } from '../../../src/git/checkout';
import { readHead } from '../../../src/git/read-head';
import type { SessionEvent } from '../../../src/sessions/events';
import { applyEvent } from '../../../src/sessions/fold';
import { appendEvent, deleteSession, getSessionsDirectory, readSession } from '../../../src/sessions/log';
import type { AgentSession } from '../../../src/sessions/session';
import { TestRepo } from '../../support/repo';

function createLog() {
  const repo = TestRepo.create();
  const checkout = getRepoOrThrow(repo.path);
  const createTurn = (index: number): SessionEvent[] => {
    const fields = { gitDir: checkout.gitDir, pid: 1, at: index };
    return [
      { type: 'turn-start', ...fields, head: `start-${index}` },
      { type: 'turn-end', ...fields, head: `end-${index}`, firedAt: index },
    ];
  };
  return { repo, checkout, createTurn, directory: getSessionsDirectory(checkout) };
}

test('a log of 2,000 turns stays under 32 kB, and equals the fold of all its events', () => {
  const { repo, checkout, createTurn, directory } = createLog();
  const events = Array.from({ length: 2000 }, (_, index) => createTurn(index)).flat();
  for (const event of events) appendEvent(checkout, 'one', event);
  const sizes = repo.listFiles(directory).map((file) => statSync(file).size);
  expect(sizes).toHaveLength(3);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(32_000);
  const expected = events.reduce<AgentSession | undefined>(
    (state, event) => applyEvent('one', state, event),
    undefined,
  );
  expect(readSession(checkout, 'one')).toEqual(expected);
  expect(expected).toMatchObject({ startedAt: 0, seenAt: 1999 });
});

test.each(['{"type":"turn-end","gitD', '\0\0\0', '{"type":"snapshot","session":7}', '{"type":"unknown"}'])(
  'the invalid line %j affects neither the previous event nor the next',
  (text) => {
    const { checkout, createTurn, directory } = createLog();
    const [start, end] = createTurn(1);
    appendEvent(checkout, 'one', start);
    appendFileSync(`${directory}/one.v1.1.jsonl`, text);
    appendEvent(checkout, 'one', end);
    expect(readSession(checkout, 'one')?.stays).toMatchObject([
      { ranges: [{ from: { head: 'start-1' }, to: { head: 'end-1' } }] },
    ]);
  },
);

test('compaction moves a legacy record into the snapshot', () => {
  const { repo, checkout, createTurn, directory } = createLog();
  const record = { id: 'one', gitDir: checkout.gitDir, pid: 1, seenAt: 0, ended: false, inherited: ['abc'] };
  const legacyFile = repo.write(`${directory}/one.json`, JSON.stringify(record));
  for (let index = 0; index < 100; index++) for (const event of createTurn(index)) appendEvent(checkout, 'one', event);
  expect(repo.listFiles(directory)).not.toContain(legacyFile);
  expect(readSession(checkout, 'one')?.stays).toMatchObject([{ found: [{ sha: 'abc' }] }]);
});

test('a log of another version is neither read nor deleted', () => {
  const { repo, checkout, createTurn, directory } = createLog();
  const file = repo.write(`${directory}/one.v2.1.jsonl`, JSON.stringify(createTurn(1)[0]));
  expect(readSession(checkout, 'one')).toBeUndefined();
  deleteSession(checkout, 'one');
  expect(repo.listFiles(directory)).toEqual([file]);
});

test('readHead resolves a loose, packed, detached and unborn HEAD', () => {
  const { repo, checkout } = createLog();
  const sha = repo.commit('Second');
  repo.git('branch', 'a/main', 'HEAD~');
  const heads = [['status'], ['pack-refs', '--all'], ['switch', '--detach'], ['switch', '--orphan', 'new']].map(
    (args) => (repo.git(...args), readHead(checkout)),
  );
  expect(heads).toEqual([sha, sha, sha, undefined]);
});
