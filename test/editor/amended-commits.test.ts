import { homedir } from 'node:os';
import { describe, expect, it, onTestFinished } from 'vitest';
import { describeCommits } from '../../src/git/history/commits';
import { diffCommitSet } from '../../src/runs/diff/commit-set-diff';
import { subtractSpanChanges } from '../../src/runs/diff/subtract-changes';
import { createPlanDraft, TestRepo } from '../support/repo';
import { pollText } from './support/polling';
import { isEditorAvailable, openWorkbench } from './support/workbench';

const letters = [...'abcdefghijkl'].map((letter) => `${letter}\n`).join('');
const commitEdit = (checkout: TestRepo, from: string, to: string, path = 's.txt') =>
  checkout.commit(`Edit ${path}`, path, checkout.read(path).replace(from, to));

/** Creates a session with main merged in. Main's edit conflicts with the session's in t.txt, but not in s.txt. */
function createAmendedSession() {
  const repo = TestRepo.create();
  repo.commit('Add s', 's.txt', letters);
  repo.commit('Add t', 't.txt', letters);
  const run = repo.open(createPlanDraft(2), '--task', 'Look');
  commitEdit(run, 'a\n', 'ours1\n');
  commitEdit(run, 'a\n', 'ours1\n', 't.txt');
  commitEdit(repo, 'f\n', 'main\n');
  commitEdit(repo, 'a\n', 'main\n', 't.txt');
  run.git('merge', '-X', 'theirs', 'main');
  commitEdit(run, 'l\n', 'ours2\n', 't.txt');
  commitEdit(run, 'l\n', 'ours2\n');
  run.close(1);
  run.write('extra.txt', 'new work\nmore\n');
  run.git('add', 'extra.txt');
  run.git('commit', '--amend', '--no-edit');
  return run;
}

describe('a diff of commits that are interleaved with another author’s', () => {
  /** Commits `edits` in order, and diffs only the commits at even indexes. The rest represent another author. */
  async function diffAlternateCommits(initialText: string, ...edits: [string, string][]) {
    const repo = TestRepo.create();
    repo.commit('Add', 's.txt', initialText);
    const runCommits = edits.map(([from, to]) => commitEdit(repo, from, to)).filter((_, index) => index % 2 === 0);
    const files = await diffCommitSet(
      repo.path,
      await describeCommits(repo.path, runCommits),
      new AbortController().signal,
    );
    return Promise.all(
      files.map(async ({ spans, part }) => (spans ? String(await subtractSpanChanges(repo.path, spans)) : part)),
    );
  }

  it('is one diff, whose base has only the other author’s changes', async () => {
    expect(
      await diffAlternateCommits(
        letters.trim(),
        ['a\nb\n', 'één\r\n'],
        ['f\n', 'F\nñ\n'],
        ['één\r\nc\n', ''],
        ['h\n', ''],
        ['l', 'l\nend\n'],
      ),
    ).toEqual([letters.trim().replace('f\n', 'F\nñ\n').replace('h\n', '')]);
  });

  it.each([
    ['a line of ours is rewritten', letters, ['a\n', 'A\n'], ['A\n', 'Z\n']],
    ['a line that we removed comes back', letters, ['c\n', ''], ['d\n', 'c\nd\n']],
    ['a line that we added is removed', letters, ['c\n', 'c\nnew\n'], ['new\n', '']],
    ['the adjacent line is changed', letters, ['c\n', 'C\n'], ['d\n', 'D\n']],
    ['the file is binary', `\0${letters}`, ['a\n', 'A\n'], ['f\n', 'F\n']],
  ] as [string, string, [string, string], [string, string]][])(
    'is split into two parts when %s',
    async (_, initialText, ours, theirs) => {
      expect(await diffAlternateCommits(initialText, ours, theirs, ['l\n', 'L\n'])).toEqual([
        { number: 1, of: 2 },
        { number: 2, of: 2 },
      ]);
    },
  );
});

describe('new work in a logged commit', () => {
  it('is listed once in the report', () => {
    const run = createAmendedSession();
    const shortSha = run.git('rev-parse', '--short', 'HEAD');
    expect(
      run
        .runExpectingSuccess(['report'])
        .split('\n')
        .filter((line) => line.includes(shortSha)),
    ).toEqual([`- ${shortSha} Edit s.txt (has new work that no entry logs)`]);
  });

  it.skipIf(!isEditorAvailable)(
    'is shown in the status bar, views and timeline, and its commit is counted once',
    async () => {
      const run = createAmendedSession();
      const workbench = await openWorkbench({
        folder: run.path,
        home: homedir(),
        viewport: { width: 1400, height: 1200 },
      });
      onTestFinished(workbench.close);
      await workbench.openSidebar();
      await pollText(workbench.getStatusBarItem('gate')).toContain('2/2 · new work in 1 logged commit');
      await pollText(workbench.getTreeRows('Runs')).toContain('new work in 1 logged commit');
      await pollText(workbench.getTreeRows('Entries')).toContain('1 logged commit with new work');

      await workbench.runCommand('Binnacle: Show Timeline');
      const page = workbench.getWebviewFrame();
      await pollText(page.locator('.changes')).toBe('4 commits +6 −4');
      await pollText(page.locator('#summary')).toContain('4 commits · new work in 1 logged commit');
      await pollText(page.locator('.commit em')).toBe('has new work that no entry logs');

      await page.locator('.changes').click();
      await workbench.getNotification('after the entry was written').waitFor();
      await pollText(workbench.page.locator('.tab.active')).toContain(
        'Session 1 · Look (with unlogged work) (3 files in 4 parts)',
      );
      const rows = workbench.page.locator('.multiDiffEntry .header:visible');
      await pollText(rows.filter({ hasText: 's.txt' })).toMatch(/^[^\n(]+$/);
      await pollText(rows.filter({ hasText: 't.txt' })).toMatch(/part 1 of 2[^]*part 2 of 2/);
      await pollText(workbench.page.locator('.multiDiffEntry', { hasText: 's.txt' })).toMatch(/ours1[^]*ours2/);
    },
  );
});
