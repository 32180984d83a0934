import { expect, test } from 'vitest';
import { escapeMarkdownBlock } from '../../../src/render/markdown';
import { findPlanSummary } from '../../../src/render/report/plan-summary';
import { TestRepo } from '../../support/repo';

test('report lists done and open work, decisions, deviations and current commit ids, with markup escaped', () => {
  const run = TestRepo.create().open(undefined, '--task', 'Fix <b> & $&');
  const sha = run.commit('Add ![the](client)').slice(0, 7);
  run.close(
    1,
    `**State:** It works.\n**Done:**\n- [x] A1: created it — ${sha}\n**Decisions:**\n- **No** \`Map<K>\` <img src=x>\n` +
      '**Deviations:**\n- See [this](command:x)\n**Next:** Go on.',
  );
  run.git('commit', '--amend', '--no-edit', '--date', '2020-01-01T00:00:00');
  const report = run.runExpectingSuccess(['report']);
  const expectedParts = [
    '# Fix \\<b> & $&\n',
    '## What was done\n\n- Client\n  - created it\n',
    '## Decisions\n\n- **No** `Map<K>` \\<img src=x>',
    '## Deviations\n\n- See \\[this](command:x)',
    '## Still to do\n\n- B1: add backoff',
    `## Commits\n\n- ${run.git('rev-parse', '--short', 'HEAD')} Add !\\[the](client)`,
  ];
  for (const part of expectedParts) expect(report).toContain(part);
});

test.each([
  ['`<b>``', '\\`\\<b>\\`\\`'],
  ['``a`<b>``', '``a`<b>``'],
  ['a `\n` <b> `c`', 'a \\`\n` <b> `c\\`'],
  ['\\\\<b> &lt;', '\\\\\\<b> \\&lt;'],
  ['# Title\n> - ## Title\n===\n#12', '\\# Title\n> - \\## Title\n\\===\n#12'],
  ['a\n    ```\n<b>\n    ```', 'a\n```\n<b>\n```'],
  ['~~~\n<b>', '\\~~~\n\\<b>'],
  ['Rejected:\n- one', 'Rejected:\n- one'],
])('blockText escapes the markup in %j', (text, expected) => {
  expect(escapeMarkdownBlock(text).join('\n')).toBe(expected);
});

test('report uses the entry’s text for a done subtask, however short, and omits unchecked lines', () => {
  const run = TestRepo.create().open();
  const done = '- [x] A1: logs\n- [ ] write the docs\n- [x] A2, B1: both\n- tidied up';
  run.close(1, `**State:** Fine.\n**Done:**\n${done}\n**Next:** On.`);
  expect(run.runExpectingSuccess(['report'])).toContain(
    '## What was done\n\n- Client\n  - logs\n  - both\n- tidied up\n',
  );
  expect(run.runExpectingSuccess(['report'])).not.toMatch(/create it|test it|add backoff|docs/);
});

test.each([
  ['# Title\n\nIt retries.\n\n## Risks\n\nData loss.', 'It retries.'],
  ['---\na: b.\n---\n# Title\r\n\r\n> A note.\r\n\r\n## 1. Context\r\n\r\nIt retries.', 'It retries.'],
  ['# Title\n\n**Branch**: `x`\n\n**Goal:** It retries.', '**Goal:** It retries.'],
  ['# Title\n\n## Risks\n\nData loss.', undefined],
  ['## Risks\n\nData loss.', undefined],
  ['# Title\n\n# Out of scope\nA rewrite.', undefined],
  ['Title\n===\n\nRisks\n---\n\nData loss.', undefined],
  ['# Title\n\n**Risks**\n\nData loss.', undefined],
  ['# Title\n\n**Risks:** Data loss.', undefined],
  ['# Title\n\nRisks:\n\nData loss.', undefined],
  ['# Title\n\n## Summary\n\n### Risks\n\nData loss.', undefined],
  ['# Title\n\n- a step\n\nThen more.', undefined],
])('the summary of plan %j is %j', async (plan, expected) => expect(await findPlanSummary(plan)).toBe(expected));
