import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchCommits } from '../../src/runs/reconcile/match/match';

fc.configureGlobal({ seed: 20270104, numRuns: 300 });

/** A line of work, in one of a few files. */
type Line = { id: number; file: number };

/** All commits have the same author and timestamp, so that only `lines` distinguishes them. */
function createCommit(sha: string, lines: readonly Line[]) {
  const files = [...new Set(lines.map(({ file }) => file))].map((file) => ({
    ...{ path: `file-${file}`, before: `${sha}-before`, after: `${sha}-after`, removed: [] },
    added: lines.filter((line) => line.file === file).map(({ id }) => `line${id}`),
  }));
  return {
    sha,
    subject: sha,
    author: 'a',
    authoredAt: 1,
    patch: {
      checksum: lines
        .map(({ id }) => id)
        .sort()
        .join(),
      files,
    },
  };
}

/** Each line was in one old commit, and is in one new one. */
const history = fc
  .array(fc.record({ file: fc.nat(2), old: fc.nat(4), now: fc.nat(4) }), { minLength: 1, maxLength: 20 })
  .map((lines) => lines.map((line, id) => ({ ...line, id })));
const groupIntoCommits = (lines, key: 'old' | 'now') =>
  [...new Set(lines.map((line) => line[key]))].map((number) =>
    createCommit(
      `${key}${number}`,
      lines.filter((line) => line[key] === number),
    ),
  );
const matchLines = (oldLines, newLines) =>
  matchCommits({
    sought: groupIntoCommits(oldLines, 'old').map((fingerprint) => ({ print: fingerprint, forms: [], held: 1 })),
    candidates: groupIntoCommits(newLines, 'now'),
  });

it('matches each commit to exactly the commits that contain its lines, for any regrouping', () => {
  fc.assert(
    fc.property(history, (lines) => {
      const matches = matchLines(lines, lines);
      for (const { old } of lines) {
        const containingCommits = new Set(lines.filter((line) => line.old === old).map(({ now }) => `now${now}`));
        expect(new Set(matches.get(`old${old}`)?.became)).toEqual(containingCommits);
        expect(matches.get(`old${old}`)).toMatchObject({ changed: false, extended: [] });
      }
    }),
  );
});

it('never matches a dropped commit to the new work that replaced it', () => {
  fc.assert(
    fc.property(history, (lines) => {
      const after = lines.map((line) => (line.old === lines[0].old ? { ...line, id: line.id + 100 } : line));
      expect(matchLines(lines, after).has(`old${lines[0].old}`)).toBe(false);
    }),
  );
});

it('reports the commit that received new lines as extended', () => {
  fc.assert(
    fc.property(history, fc.nat(3), (lines, file) => {
      const matches = matchLines(lines, [...lines, { id: 100, file, now: lines[0].now }]);
      expect(matches.get(`old${lines[0].old}`)).toMatchObject({ changed: true, extended: [`now${lines[0].now}`] });
    }),
  );
});

it('returns the same matches for reversed input', () => {
  const summarizeMatches = (matches) =>
    [...matches].map(([sha, { became, changed }]) => `${sha} ${became.toSorted()} ${changed}`).sort();
  fc.assert(
    fc.property(history, fc.nat(19), (lines, droppedId) => {
      const after = lines.filter(({ id }) => id !== droppedId);
      expect(summarizeMatches(matchLines(lines.toReversed(), after.toReversed()))).toEqual(
        summarizeMatches(matchLines(lines, after)),
      );
    }),
  );
});
