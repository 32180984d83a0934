import { describe, expect, it } from 'vitest';
import { checkText } from '../../../src/format/lint/rules';
import { parseBinnacle } from '../../../src/format/parse/binnacle';
import { parseLeadingCodes } from '../../../src/format/parse/codes';
import { findFileReferences, splitTrailingCommits } from '../../../src/format/parse/references';
import { getCurrentSessionId, getLoggedShas, getTotalSessionCount } from '../../../src/format/progress';
import { readSample } from '../../support/repo';

const current = readSample('current.md');

function summarizeBinnacle(text: string) {
  const binnacle = parseBinnacle(text);
  const { done, total } = binnacle.progress;
  return {
    task: binnacle.task.normalize().replaceAll('\u00a0', ' '),
    status: binnacle.status,
    session: `${getCurrentSessionId(binnacle)} of ${getTotalSessionCount(binnacle)}`,
    base: binnacle.baseSha?.slice(0, 7),
    subtasks: `${done} of ${total}`,
    entries: binnacle.entries.length,
    commits: new Set(binnacle.entries.flatMap(getLoggedShas)).size,
  };
}

describe('the samples', () => {
  it.each([
    ['current.md', 'Extraer el cliente HTTP', 'in-progress', '3 of 3', '8d1f0c6', '4 of 6', 2, 4, 64, []],
    ['earlier.md', 'Cache the price list', 'in-progress', '1 of 1', '0123456', '0 of 1', 0, 0, 30, []],
    [
      'as-typed.md',
      'Fix: checkout #482 charges $& twice',
      'ready-for-review',
      'R of 2',
      '12e4567',
      '4 of 4',
      2,
      4,
      44,
      ['stale-cursor'],
    ],
  ])(
    '%s parses to the expected fields and problems',
    (name, task, status, session, base, subtasks, entries, commits, cursor, problems) => {
      expect(summarizeBinnacle(readSample(name))).toEqual({ task, status, session, base, subtasks, entries, commits });
      expect(parseBinnacle(readSample(name)).cursor).toBe(cursor);
      expect(checkText(parseBinnacle(readSample(name))).map(({ code }) => code)).toEqual(problems);
    },
  );
});

describe('a formatting variant parses the same as the original', () => {
  const variants: Record<string, (text: string) => string> = {
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'mixed endings': (text) => text.replace(/([aeo-])\n/g, '$1\r\n'),
    BOM: (text) => `\ufeff${text}`,
    'blank lines above': (text) => `\n \n${text}`,
    'no last newline': (text) => text.trimEnd(),
    'trailing spaces': (text) => text.replaceAll('\n', ' \t\n'),
    tabs: (text) => text.replace(/^ {2}/gm, '\t').replace(/^(\w+): /gm, '$1:\t'),
    'no-break spaces': (text) => text.replaceAll(' ', '\u00a0'),
    'decomposed accents': (text) => text.normalize('NFD'),
    English: (text) =>
      text
        .replaceAll('Sesión', 'session')
        .replaceAll('Hecho', 'Done')
        .replaceAll('Siguiente', 'Next')
        .replaceAll('Estado al cierre', 'State')
        .replaceAll('Referencias', 'References'),
    'capitals in labels': (text) =>
      text.replace(/Sesión|Hecho|Siguiente|Entradas|Plan de sesiones|\[x\]/g, (word) => word.toUpperCase()),
    hyphens: (text) => text.replaceAll('—', '-'),
    'colons after sessions': (text) => text.replace(/(Sesión \w) —/g, '$1:'),
    stars: (text) => text.replace(/^- /gm, '* '),
    'bold codes': (text) => text.replace(/^( *|- )([A-D]\d?):/gm, '$1**$2**:'),
    'unindented subtasks': (text) => text.replace(/^ {2}/gm, ''),
    'labels as headings': (text) => text.replace(/^\*\*(.+?):\*\* ?/gm, '### $1\n'),
    'SHAs in brackets': (text) => text.replace(/— (\w{7})$/gm, '[`$1`]'),
    'other counters': (text) => text.replace('3 of 3', '3 de 3 # last').replace('in-progress', 'In Progress'),
    'a folded task': (text) => text.replace('task: Extraer el', 'task: >-\n  Extraer el\n '),
    'a quoted task': (text) => text.replace(/task: (.*)/, "task: '$1' # why"),
    'an unclosed fence': (text) =>
      text.replace('**Decisiones:**', '```\n**Decisiones:**').replace('- Empezar B1.', '- Empezar B1.\n```\ncode\n```'),
  };
  it.each(Object.keys(variants))('%s', (name) => {
    const text = variants[name](current);
    expect(text).not.toBe(current);
    expect(summarizeBinnacle(text)).toEqual(summarizeBinnacle(current));
    expect(parseBinnacle(text).entries[0].sections.next[0].text.replaceAll('\u00a0', ' ')).toBe(
      'Migrar src/orders.ts, empezando por listOrders.',
    );
    expect(parseBinnacle(text).sessions.map(({ blocks }) => blocks.join(''))).toEqual(['A', 'BC', 'D', '']);
  });
});

it.each([
  ['Fix: retry', 'Fix: retry'],
  ['Fix #123 crash', 'Fix #123 crash'],
  ['[API] split', '[API] split'],
  ['"Save" button', '"Save" button'],
  ['"a \\"b\\": c"', 'a "b": c'],
  ["'it''s'", "it's"],
  ['0123456', '0123456'],
])('the frontmatter line "task: %s" parses to the expected title', (rawValue, task) => {
  expect(parseBinnacle(current.replace(/task: .*/, () => `task: ${rawValue}`)).task).toBe(task);
});

it.each([
  ['an empty file', '', 'empty-file'],
  ['a cut in the frontmatter', current.slice(0, 260), 'unclosed-frontmatter'],
  ['the ledger form', '# Run\n## Run\nstatus: in-progress\n## Ledger\n', 'ledger-form'],
  ['code as frontmatter', '---js\n{status: (globalThis.ran = "in-progress")}\n---\n', 'frontmatter-language'],
  ['an unknown status', current.replace('in-progress', 'paused'), 'invalid-status'],
  ['two statuses', current.replace('plan_path', 'status: done\nplan_path'), 'duplicate-status'],
  [
    'conflict markers',
    current.replace('- ninguna', '<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> other'),
    'conflict-markers',
  ],
])('%s has no status, and reports the expected problem code', (_name, text, code) => {
  const binnacle = parseBinnacle(text);
  expect(binnacle.status).toBeUndefined();
  expect(checkText(binnacle).map((problem) => problem.code)).toContain(code);
  expect(globalThis).not.toHaveProperty('ran');
});

it.each([
  ['A1, A2: x', ['A1', 'A2']],
  ['A1–A3: x', ['A1', 'A2', 'A3']],
  ['A1-3: x', ['A1', 'A2', 'A3']],
  ['A y B — x', ['A', 'B']],
  ['A–C: x', ['A', 'B', 'C']],
  ['B (3 pts): x', ['B']],
  ['A fix for x', []],
  ['e-mail: x', []],
])('parses the leading codes of %s', (text, codes) => expect(parseLeadingCodes(text).codes).toEqual(codes));

it.each([
  ['did it — 3f9c2ab', ['3f9c2ab']],
  ['did it (`3f9c2ab`, `71e0d4c`).', ['3f9c2ab', '71e0d4c']],
  ['moved the keys to ed25519', []],
  ['ported 3f9c2ab - 71e0d4c', ['71e0d4c']],
])('parses the trailing commit ids of "%s"', (text, commits) =>
  expect(splitTrailingCommits(text).commits).toEqual(commits),
);

it('fileReferences parses paths, line numbers and symbols', () => {
  expect(
    findFileReferences('see `a/b.ts::C.d`, c.py:12, https://x.test/y and 3f9c2ab.').map(({ path, symbol, line }) => [
      path,
      symbol,
      line,
    ]),
  ).toEqual([
    ['a/b.ts', 'C.d', undefined],
    ['c.py', undefined, 12],
  ]);
});

// A regular expression with catastrophic backtracking would take hours on these inputs, and exceed the test timeout.
it.each([' ', '#', '*', '`', 'a', '1', 'A, ', 'abc1234 ', '- ', '(', '\\', '— ', ':'])(
  'a 1 MB line of "%s" is parsed at every position in the file',
  (unit) => {
    const long = unit.repeat(2 ** 20 / unit.length);
    const prefixes = [
      'task: ',
      'status: ',
      'read_until_line: ',
      '- [ ] Sesión 3 ',
      '  D1',
      '## [S2]',
      '**Hecho:**\n',
      '- B1',
      '**Referencias:** ',
      '## Conv',
    ];
    for (const prefix of prefixes) {
      const binnacle = parseBinnacle(current.replace(prefix, () => `${prefix}${long}x `));
      binnacle.entries.forEach(getLoggedShas);
      checkText(binnacle);
      expect(binnacle.entries).toHaveLength(2);
    }
  },
);
