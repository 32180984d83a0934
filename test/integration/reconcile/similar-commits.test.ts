import { describe, expect, it } from 'vitest';
import { createPlanDraft, TestRepo } from '../../support/repo';

// Source code contains duplicate lines, so equal lines alone do not prove that one commit is a rewrite of another.

const buildFunction = (name: string, result: string, first = '') =>
  `function ${name}(x) {\n${first}  if (!x) {\n    return null;\n  }\n  return ${result};\n}\n`;
const lockLine = '  await lock();\n';
const buildSource = ({ a = '', b = '', c = '', one = '1', three = '3' } = {}) =>
  buildFunction('a', one, a) + buildFunction('b', '2', b) + buildFunction('c', three, c);

function createRunWithVersions(...versions: string[]) {
  const repo = TestRepo.create();
  repo.commit('Base', 'f.js', buildSource());
  const run = repo.open(createPlanDraft(3));
  versions.forEach((text, index) => {
    run.commit(`${'AB'[index]}1: work`, 'f.js', text);
    run.close(index + 1);
  });
  return { repo, run };
}

function commitLater(directory: TestRepo, text: string) {
  directory.write('f.js', text);
  directory.git('commit', '--all', '-m', 'Other', '--date', `${Math.floor(Date.now() / 1000) + 60} +0000`);
}

const findEntryIds = (directory: TestRepo, line: number) =>
  directory.json(['why', `f.js:${line}`]).reasons.map(({ entry }) => entry);

describe('a dropped commit is reported as missing although another commit adds', () => {
  it('the same boilerplate', () => {
    const { run } = createRunWithVersions(buildSource() + buildFunction('e', '5'));
    run.git('reset', '--hard', 'main');
    commitLater(run, buildSource() + buildFunction('z', '77'));
    expect(run.status().git).toMatchObject({ missing: [{ entry: 'S1' }], unlogged: [{ subject: 'Other' }] });
    expect(findEntryIds(run, 20)).toEqual([]);
  });

  it('the same single line in another function, on the base', () => {
    const { repo, run } = createRunWithVersions(
      buildSource({ a: lockLine }),
      buildSource({ a: lockLine, c: lockLine }),
    );
    run.git('reset', '--hard', 'HEAD~');
    commitLater(repo, buildSource({ b: lockLine }));
    run.git('rebase', 'main');
    expect(run.status().git).toMatchObject({ missing: [{ entry: 'S2' }], unlogged: [] });
    expect([2, 9].map((line) => findEntryIds(run, line))).toEqual([['S1'], []]);
  });
});

it('why attributes identical lines to their separate entries after a squash merge', () => {
  const { repo, run } = createRunWithVersions(buildSource({ a: lockLine }), buildSource({ a: lockLine, c: lockLine }));
  repo.git('merge', '--squash', run.status().branch);
  repo.git('commit', '-m', 'Feature');
  expect([2, 15].map((line) => findEntryIds(repo, line))).toEqual([['S1'], ['S2']]);
});

it('matches a commit whose only line was rewritten in a squash merge’s conflict', () => {
  const { repo, run } = createRunWithVersions(
    buildSource({ one: 'retry(1)' }),
    buildSource({ one: 'retry(1)', three: 'retry(3)' }),
  );
  commitLater(repo, buildSource({ one: '100' }));
  repo.commit('Feature', 'f.js', buildSource({ one: 'retry(100)', three: 'retry(3)' }));
  expect(repo.runExpectingSuccess(['why', 'f.js:5'])).toMatch(/holds the work of S1 of [^,]+, but/);
  run.git('reset', '--hard', 'main');
  expect(run.status().git).toMatchObject({ missing: [], rewritten: [{ changed: true }, { changed: true }] });
});
