import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { TestRepo } from '../../support/repo';

it('status of a long run is the same with and without the caches', () => {
  const repo = TestRepo.create();
  const run = repo.open();
  const expectSameWithoutCache = (caches = ['digest', 'reconciled']) => {
    const cachedStatus = run.status();
    for (const name of caches) rmSync(join(repo.path, '.git/binnacle/runs/feat-extract-the-client/cache', name));
    expect(run.status()).toEqual(cachedStatus);
    return cachedStatus;
  };
  const buildEntry = (done: string) => `\n## [S1-recuperada] 2027-01-01\n**Hecho:**\n- ${done}\n`;
  run.write(
    run.file,
    run.read() + buildEntry('nothing').repeat(60) + buildEntry(`A1: first — ${run.commit('First').slice(0, 7)}`),
  );
  run.status();
  expect(expectSameWithoutCache().blocks[0].subtasks.map(({ done }) => done)).toEqual([true, false]);
  expect(repo.listFiles('.git/binnacle').filter((file) => /digest$|reconciled$/.test(file))).toHaveLength(2);
  run.commit('A2: second');
  expect(expectSameWithoutCache().git.unlogged).toMatchObject([{ subject: 'A2: second' }]);
  run.runExpectingSuccess(['recover']);
  expect(expectSameWithoutCache()).toMatchObject({
    git: { unlogged: [] },
    blocks: [{ subtasks: [{ done: true }, { done: false, committed: true }] }, {}],
  });
  run.edit('A1: first', 'B1: first');
  // The parse cache (`digest`) is not written for a text with an edited entry.
  expect(expectSameWithoutCache(['reconciled']).blocks).toMatchObject([
    { subtasks: [{ done: true }, {}] },
    { subtasks: [{ done: false }] },
  ]);
  run.runExpectingSuccess(['check', '--accept']);
  expect(expectSameWithoutCache()).toMatchObject({
    blocks: [{ subtasks: [{ done: false }, {}] }, { subtasks: [{ done: true }] }],
  });
  run.git('reset', '--hard', 'HEAD~');
  run.commit('Instead');
  expect(expectSameWithoutCache().git).toMatchObject({
    unlogged: [{ subject: 'Instead' }],
    missing: [{ subject: 'A2: second' }],
  });
});
