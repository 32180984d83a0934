import fc from 'fast-check';
import matter from 'gray-matter';
import { expect, it } from 'vitest';
import { BinnacleError } from '../../../src/common/errors';
import { toSingleLine } from '../../../src/common/strings';
import { parseEntryDraft, parsePlanDraft } from '../../../src/format/draft/drafts';
import {
  addEntry,
  applyBinnacleEdits,
  renderNewBinnacle,
  setFields,
  setSessionChecked,
} from '../../../src/format/edit/write';
import { findImmutabilityViolations } from '../../../src/format/lint/immutability';
import { checkText } from '../../../src/format/lint/rules';
import { parseBinnacle } from '../../../src/format/parse/binnacle';
import { getItemTexts, getStateText } from '../../../src/format/parse/sections';
import { getLoggedShas, getOpenSubtasks } from '../../../src/format/progress';
import { getRunDecisions } from '../../../src/runs/model/decisions';
import { readSample, twoSessionPlan } from '../../support/repo';

fc.configureGlobal({ seed: 20270102, numRuns: 500 });

const samples = ['current.md', 'earlier.md', 'as-typed.md'].map(readSample);
const specialFragments = [
  '---',
  '## [S9] 2027-01-01 — alcance: A',
  '## Entradas',
  '**Hecho:**',
  '### Next',
  '- **Next:** ',
  'Next:',
  '```',
  '```js',
  '~~~',
  '\n',
  '\n',
  '\n\n',
  '\r\n',
  '  ',
  '- ',
  '$&',
  '$1',
  ': ',
  ' #',
  '"',
  "'",
  '\\',
  '<<<<<<< a',
  '<!--',
  '🧭',
  'שלום',
  '\x1b[31m',
  'status: done',
  'word',
  '0123',
  'null',
];
const adversarialText = fc
  .array(
    fc.oneof(
      { weight: 6, arbitrary: fc.constantFrom(...specialFragments) },
      fc.string({ unit: 'grapheme', maxLength: 3 }),
    ),
    {
      maxLength: 14,
    },
  )
  .map((parts) => parts.join(''));
const mutateTexts = (texts: string[]) =>
  fc
    .tuple(fc.constantFrom(...texts), fc.array(fc.tuple(fc.nat(2000), fc.nat(200), adversarialText), { maxLength: 4 }))
    .map(([text, mutations]) =>
      mutations.reduce(
        (result, [offset, length, insert]) =>
          result.slice(0, offset % (result.length + 1)) +
          insert +
          result.slice((offset % (result.length + 1)) + length),
        text,
      ),
    );

const createEntry = (text: string) => ({
  id: 'S3',
  scope: 'D',
  state: text,
  done: [text],
  decisions: [text, text],
  deviations: [],
  next: [text],
  references: [text],
});

it('parsing, checking and fixing never throw', () => {
  fc.assert(
    fc.property(fc.oneof(mutateTexts(samples), fc.string({ unit: 'binary' })), (text) => {
      const binnacle = parseBinnacle(text);
      binnacle.entries.forEach(getLoggedShas);
      getOpenSubtasks(binnacle);
      getRunDecisions({ binnacle, pending: [] });
      expect(binnacle.progress.done).toBeLessThanOrEqual(binnacle.progress.total);
      for (const { fix, line } of checkText(binnacle)) {
        expect(line).toBeGreaterThan(0);
        if (fix) applyBinnacleEdits(binnacle, fix.edits);
      }
      expect(binnacle.status !== undefined || checkText(binnacle).length > 0).toBe(true);
    }),
  );
});

it('parsing a mutated draft returns a result or throws a coded error', () => {
  fc.assert(
    fc.property(
      mutateTexts([twoSessionPlan, '**State:** fine\n**Done:**\n- A1: x — 3f9c2ab\n**Next:**\n- y\n']),
      (draft) => {
        for (const parseDraft of [parsePlanDraft, parseEntryDraft]) {
          try {
            expect(parseDraft(draft)).toBeTruthy();
          } catch (error) {
            expect(error).toBeInstanceOf(BinnacleError);
          }
        }
      },
    ),
  );
});

it('any title is written as one line of valid YAML that parses to the same title', () => {
  fc.assert(
    fc.property(adversarialText.map(toSingleLine).filter(Boolean), (task) => {
      const text = renderNewBinnacle({
        task,
        branch: '123',
        worktree: 'C:\\a b',
        baseBranch: 'no',
        baseSha: '1'.repeat(40),
        planPath: undefined,
        language: 'en',
        plan: parsePlanDraft(twoSessionPlan),
      });
      expect(text.split('\n')[11]).toBe('---');
      expect(matter(text, {}).data).toMatchObject({
        task,
        branch: '123',
        worktree: 'C:\\a b',
        base_branch: 'no',
        base_sha: '1'.repeat(40),
      });
      expect(parseBinnacle(text).task).toBe(task);
      expect(checkText(parseBinnacle(text))).toEqual([]);
    }),
  );
});

it('any entry text is read back unchanged, and adds no header for the parser or grep', () => {
  const stripWhitespace = (text: string) => text.replace(/\s+/g, '');
  fc.assert(
    fc.property(adversarialText, (rawInput) => {
      const text = `x${rawInput}`;
      for (const each of [text, `${rawInput}\nx`]) {
        const before = parseBinnacle(samples[0]);
        const after = applyBinnacleEdits(before, [addEntry(before, createEntry(each))]);
        expect(after.text.match(/^## \[/gm)).toHaveLength(3);
        expect(after.entries.map(({ id }) => id)).toEqual(['S3', 'S2', 'S1-recuperada']);
        expect(after.status).toBe('in-progress');
        expect(findImmutabilityViolations(before, after, () => false)).toEqual([]);
        const { sections } = after.entries[0];
        expect(stripWhitespace(getStateText(sections))).toBe(stripWhitespace(each));
        expect(getItemTexts(sections.decisions).map(stripWhitespace)).toEqual([
          stripWhitespace(each),
          stripWhitespace(each),
        ]);
        expect(sections.deviations).toEqual([]);
      }
    }),
  );
});

it('a rewrite changes only the edited lines, and preserves their comments and line endings', () => {
  const saved = fc
    .tuple(fc.constantFrom(...samples), fc.infiniteStream(fc.constantFrom('\n', '\r\n', ' \n')))
    .map(([text, eols]) => text.replace(/\r?\n/g, () => eols.next().value));
  fc.assert(
    fc.property(saved, adversarialText, (text, rawInput) => {
      const before = parseBinnacle(text);
      const session = before.sessions.at(-1)!;
      const after = applyBinnacleEdits(before, [
        addEntry(before, createEntry(`x${rawInput}`)),
        setSessionChecked(before, session, true),
        ...setFields(before, { status: 'done' }),
      ]);
      const changedLines = [
        session.line,
        ...['status', 'read_until_line'].map((key) => before.frontmatter!.fields.get(key)!.line),
      ];
      const [oldLines, newLines] = [text, after.text].map((each) => each.split(/(?<=\n)/));
      newLines.splice(before.insertionLine! - 1, newLines.length - oldLines.length);
      const omitChangedLines = (lines: string[]) => lines.filter((_, index) => !changedLines.includes(index + 1));
      expect(omitChangedLines(newLines)).toEqual(omitChangedLines(oldLines));
      for (const line of changedLines)
        expect(/(?:\s+#.*)?\s*$/.exec(newLines[line - 1])![0]).toBe(/(?:\s+#.*)?\s*$/.exec(oldLines[line - 1])![0]);
    }),
  );
});

it('the fixes of forbiddenChanges revert any change to existing entries', () => {
  const before = parseBinnacle(samples[0]);
  fc.assert(
    fc.property(
      fc.integer({ min: 45, max: 81 }),
      fc.integer({ min: 1, max: 30 }),
      fc.constantFrom([], ['changed']),
      (offset, length, insert) => {
        const after = parseBinnacle(before.lines.toSpliced(offset, length, ...insert).join('\n'));
        const undone = applyBinnacleEdits(
          after,
          findImmutabilityViolations(before, after, () => false).flatMap(({ fix }) => fix!.edits),
        );
        expect(findImmutabilityViolations(before, undone, () => false)).toEqual([]);
        expect(undone.entries.map(({ id }) => id)).toEqual(['S2', 'S1-recuperada']);
      },
    ),
  );
});

it('a line inserted or replaced in an entry or the conventions is reverted byte for byte', () => {
  const before = parseBinnacle(samples[0]);
  const rawInput = fc.constantFrom(
    '## Note',
    '## [aside] x',
    '## Entradas',
    '### Sub',
    '```',
    '- more',
    '## [S1] again',
  );
  const lineIndexes = [before.conventions!, ...before.entries].flatMap(({ line, endLine }) =>
    before.lines.slice(line, endLine).flatMap((text, step) => (text ? line + step : [])),
  );
  fc.assert(
    fc.property(fc.constantFrom(...lineIndexes), fc.constantFrom(0, 1), rawInput, (offset, replaced, line) => {
      // A second marker above the plan moves the entries zone, which a different rule reports.
      fc.pre(line !== '## Entradas' || offset > before.entriesHeadingLine!);
      const after = parseBinnacle(`${before.lines.toSpliced(offset, replaced, line).join('\n')}\n`);
      const edits = findImmutabilityViolations(before, after, () => false).flatMap(({ fix }) => fix!.edits);
      expect(applyBinnacleEdits(after, edits).text).toBe(before.text);
    }),
    { numRuns: 2000 },
  );
});
