import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { appendEntry, createExcerptReader, readLastEntries, splitEntries } from '../../../src/notes/worklog';
import { TestRepo } from '../../support/repo';

const styles: Record<string, (day: string, text: string) => string> = {
  headings: (day, text) => `## 2026-03-${day} 09:00\n\n${text}\n\n### Left\n- 2026-04-01 is the deadline`,
  'top headings': (day, text) => `# March ${day}, 2026\n${text}\n\n## Left\nmore`,
  Spanish: (day, text) => `### ${day} de marzo de 2026\n${text}`,
  bold: (day, text) => `**2026-03-${day}** ${text}\n\nmore`,
  bullets: (day, text) => `- [${day}/03/2026] ${text}`,
  'undated headings': (day, text) => `## Day ${day}\n\n${text}\n\nmore`,
  paragraphs: (_, text) => `${text}\nmore`,
};

describe.each(Object.entries(styles))('a worklog of %s', (_, formatEntry) => {
  const entries = Array.from({ length: 3000 }, (_, index) =>
    formatEntry(String(10 + (index % 18)), `Step ${index} done.`),
  );

  test('is split into complete entries with line numbers, and the newest fit the limits', () => {
    const directory = TestRepo.createDirectory();
    const text = `# Worklog, started 2026-01-01\n\n${entries.join('\n\n')}\n`;
    const file = directory.write('log.md', text);
    expect(splitEntries(text).map((each) => each.text)).toEqual(['# Worklog, started 2026-01-01', ...entries]);
    expect(readLastEntries(file, 3)).toEqual({ entries: splitEntries(text).slice(-3), hasOlder: true });
    const newest = createExcerptReader(file, 4000, 150)(Infinity);
    expect(newest.text).toBe(entries.slice(-splitEntries(newest.text).length).join('\n\n'));
    expect(newest.partial && newest.text.length <= 4000 && newest.text.split('\n').length <= 150).toBe(true);
  });

  test('with a BOM and CRLF is read, and a note only appends to it', () => {
    const repo = TestRepo.create();
    const before = `\ufeff${entries.slice(0, 2).join('\n\n')}`.replaceAll('\n', '\r\n');
    const file = repo.write(join(repo.claude, 'sessions/app/main.md'), before);
    repo.runExpectingSuccess(['note', 'Ours.']);
    expect(repo.read(file).slice(0, before.length)).toBe(before);
    expect(repo.read(file).slice(before.length)).toMatch(/^\r\n\r\n## [\d :-]{16}\r\n\r\nOurs\.\r\n$/);
    expect(repo.runExpectingSuccess(['resume'])).toContain(entries.slice(0, 2).join('\n\n'));
  });
});

test('a note is saved verbatim, and an empty one is rejected', () => {
  const repo = TestRepo.create();
  const text = '**Decided:** $1 $& "x" 🙂 שלום <b>\nRejected:\n- redis\n#12 too\n---\n```sh\n# comment\n```';
  expect(repo.read(repo.json(['note', '-'], text).file)).toContain(`\n\n${text}\n`);
  expect(repo.runExpectingError(['note', ' '])).toContain('empty');
});

test('an oversized entry is truncated at its end with a marker, even if its lines start with dates', () => {
  const file = TestRepo.createDirectory().write('log.md', '## 2026-01-01\nOld.\n');
  appendEntry(file, '', `The point.\n${'- 2026-01-02 a line of a log\n'.repeat(5000)}`);
  expect(createExcerptReader(file, 4000, 150)(Infinity).text).toMatch(/^## .*\n\nThe point\.[^]* \[… cut\]$/);
});

test('20 concurrent note commands save all 20 notes', async () => {
  const repo = TestRepo.create();
  const texts = Array.from({ length: 20 }, (_, index) => `writer ${index} ${'x'.repeat(9000)}`);
  const results = await Promise.all(texts.map((text) => repo.start(['note', '-'], text).done));
  expect(results).toEqual(texts.map(() => ({ status: 0, stderr: '' })));
  const saved = splitEntries(repo.read(join(repo.claude, 'sessions/app/main.md')));
  expect(saved.map(({ text }) => text.split('\n')[2]).sort()).toEqual(texts.sort());
});

describe('any text', () => {
  const prefixes = [
    '',
    ' ',
    '# ',
    '## ',
    '### 2026-01-02',
    '## 2026-01-02',
    '2026-01-02',
    '- ',
    '```',
    '~~~',
    '````js',
  ];
  const piece = fc.oneof(fc.constantFrom(...prefixes), fc.string({ unit: 'grapheme', maxLength: 6 }));
  const line = fc.tuple(piece, fc.oneof(fc.constant(''), piece), fc.constantFrom('\n', '\r\n'));
  const text = fc.array(line, { maxLength: 25, size: 'max' }).map((lines) => lines.flat().join(''));
  const options = { seed: 1, numRuns: 400 };

  test('is split without loss, with correct line numbers', () => {
    const property = fc.property(text, (log) => {
      const entries = splitEntries(log);
      const lines = log.split(/\r?\n/);
      expect(
        entries
          .map((entry) => entry.text)
          .join('')
          .replace(/\s/g, ''),
      ).toBe(log.replace(/\s/g, ''));
      for (const entry of entries) expect(lines[entry.line - 1].trim()).toBe(entry.text.split('\n')[0].trim());
    });
    fc.assert(property, options);
  });

  test('saved as a note is one entry, and is read back within the budget', () => {
    const file = join(TestRepo.createDirectory().path, 'log.md');
    const property = fc.property(
      fc.array(text, { maxLength: 4 }),
      fc.integer({ min: 40, max: 400 }),
      (notes, budget) => {
        rmSync(file, { force: true });
        for (const each of notes) appendEntry(file, '', each);
        expect(readLastEntries(file, 100).entries).toHaveLength(notes.length);
        const newest = createExcerptReader(file, 4000, 20)(budget).text;
        expect(newest.length <= budget && newest.split('\n').length <= 20).toBe(true);
      },
    );
    fc.assert(property, options);
  });
});
