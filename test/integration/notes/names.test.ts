import { cpSync, existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TestRepo } from '../../support/repo';

/** Saves `text` as a note, and returns its file path relative to `sessions/`. */
function saveNote(directory: TestRepo, text: string) {
  return relative(join(directory.claude, 'sessions'), directory.json(['note', text]).file).replaceAll('\\', '/');
}

/** Returns the `note-*` markers in the output of `resume`. */
function listBriefNotes(directory: TestRepo) {
  return directory.runExpectingSuccess(['resume']).match(/^note-\w+/gm) ?? [];
}

function createSiblingRepo(repo: TestRepo, path: string) {
  repo.git('init', path);
  repo.at(path).commit('Another start');
  return repo.at(path);
}

describe('paths', () => {
  test('all worktrees share one notes directory, and the memory is visible on every branch', () => {
    const repo = TestRepo.create();
    repo.git('worktree', 'add', '-b', 'feat/x', '../elsewhere');
    repo.write('../elsewhere/src/a', '');
    expect(saveNote(repo.at('../elsewhere/src'), 'note-x')).toBe('app/feat-x.md');
    expect(saveNote(repo, 'note-main')).toBe('app/main.md');
    repo.runExpectingSuccess(['note', '--memory', 'note-shared']);
    expect(listBriefNotes(repo.at('../elsewhere'))).toEqual(['note-shared', 'note-x']);
  });

  test('notes default to ~/.claude, also in a repo without commits', () => {
    const repo = new TestRepo(TestRepo.createDirectory('fresh').path);
    repo.git('init');
    expect(repo.json(['note', 'note-a']).file).toBe(join(homedir(), '.claude', 'sessions', 'fresh', 'main.md'));
    expect(listBriefNotes(repo)).toEqual(['note-a']);
  });

  test.skipIf(process.platform === 'win32')('no note file or directory has group or other permissions', () => {
    const repo = TestRepo.create();
    repo.runExpectingSuccess(['note', 'a']);
    repo.runExpectingSuccess(['note', '--memory', 'b']);
    for (const key of ['A-1', 'A-2'])
      repo.runExpectingSuccess(['ticket', 'next', key, '--draft', '-'], `Plan of ${key}`);
    repo.runExpectingSuccess(['ticket', 'close']);
    repo.runExpectingSuccess(['ticket', 'log', '--ticket', 'A-3', 'c']);
    const paths = ['.', ...readdirSync(repo.claude, { recursive: true, encoding: 'utf8' })];
    expect(paths.filter((path) => statSync(join(repo.claude, path)).mode & 0o077)).toEqual([]);
  });

  test('resume and search write no file', () => {
    const repo = TestRepo.create();
    const config = repo.read('.git/config');
    repo.runExpectingSuccess(['resume']);
    repo.runExpectingSuccess(['search', 'anything']);
    expect([existsSync(repo.claude), repo.read('.git/config')]).toEqual([false, config]);
  });
});

describe('a directory after git init', () => {
  function createDirectoryWithNotes() {
    const directory = TestRepo.createDirectory();
    directory.runExpectingSuccess(['ticket', 'next', 'A-1', '--draft', '-'], 'note-past');
    directory.runExpectingSuccess(['ticket', 'close', '--summary', 'note-record']);
    directory.runExpectingSuccess(['ticket', 'next', 'A-2', '--draft', '-'], 'note-state');
    directory.runExpectingSuccess(['ticket', 'log', '--stop', 'Which port?']);
    directory.runExpectingSuccess(['note', '--memory', 'note-memory']);
    saveNote(directory, 'note-log');
    return directory;
  }
  const listHitKinds = (directory: TestRepo) =>
    [...new Set(directory.json(['search', 'note-']).map(({ kind }) => kind))].sort();

  test('keeps all its notes, before and after the next write', () => {
    const directory = createDirectoryWithNotes();
    directory.git('init');
    const expectedKinds = ['memory', 'past state', 'state', 'ticket', 'worklog'];
    expect([listBriefNotes(directory), listHitKinds(directory)]).toEqual([
      ['note-state', 'note-memory', 'note-log'],
      expectedKinds,
    ]);
    expect(saveNote(directory, 'note-new')).toBe('app/main.md');
    expect([listBriefNotes(directory), listHitKinds(directory)]).toEqual([
      ['note-state', 'note-memory', 'note-log', 'note-new'],
      expectedKinds,
    ]);
    expect(directory.runExpectingSuccess(['resume'])).toMatch(/\(A-2\): Which port\?[^]*ground truth/);
    directory.git('switch', '-c', 'other');
    expect(listBriefNotes(directory)).toEqual(['note-memory']);
  });

  test('merges its notes with the repo’s existing notes', () => {
    const directory = createDirectoryWithNotes();
    directory.git('init');
    directory.write(join(directory.claude, 'sessions/app/main.md'), '## 2030-01-01\nnote-repo\n');
    directory.write(join(directory.claude, 'sessions/app/main.state.md'), 'note-newer');
    saveNote(directory, 'note-new');
    expect(listBriefNotes(directory)).toEqual(['note-newer', 'note-memory', 'note-log', 'note-repo', 'note-new']);
    expect(directory.json(['search', 'note-state'])).toMatchObject([{ kind: 'past state' }]);
  });
});

describe('collisions', () => {
  test.each([
    ['app', 'app-2'],
    ['App', 'App-2'],
    ['_folders', '_folders-2'],
  ])('a second repo named %s gets a suffixed notes directory', (name, expectedDirectory) => {
    const first = TestRepo.create();
    const second = createSiblingRepo(first, `../other/${name}`);
    saveNote(first, 'note-first');
    first.runExpectingSuccess(['note', '--memory', 'note-memory']);
    expect(listBriefNotes(second)).toEqual([]);
    expect(saveNote(second, 'note-second')).toBe(`${expectedDirectory}/main.md`);
    expect([listBriefNotes(first), listBriefNotes(second)]).toEqual([['note-memory', 'note-first'], ['note-second']]);
  });

  test('two directories named app get separate worklogs', () => {
    const first = TestRepo.createDirectory();
    const second = first.at(dirname(first.write('../other/app/file', '')));
    expect([saveNote(first, 'note-a'), saveNote(second, 'note-b')]).toEqual(['_folders/app.md', '_folders/app-2.md']);
    first.runExpectingSuccess(['note', '--memory', 'note-memory']);
    expect(listBriefNotes(second)).toEqual(['note-b']);
    expect(second.json(['search', 'note'])).toHaveLength(1);
  });

  test.each([
    ['a/b', 'a-b', 'a-b-2'],
    ['x', 'x.state', 'x.state-2'],
    ['x.state', 'x', 'x-2'],
    ...(process.platform === 'linux' ? [['fix', 'Fix', 'Fix-2']] : []),
  ])('branches %s and %s get separate worklogs', (first, second, suffixed) => {
    const repo = TestRepo.create();
    repo.git('switch', '-c', first);
    expect(saveNote(repo, 'note-first')).toBe(`app/${first.replace('/', '-')}.md`);
    repo.git('switch', '-c', second);
    expect(listBriefNotes(repo)).toEqual([]);
    expect(saveNote(repo, 'note-second')).toBe(`app/${suffixed}.md`);
    repo.runExpectingSuccess(['ticket', 'checkpoint', '--draft', '-'], 'note-state');
    repo.git('switch', first);
    expect(listBriefNotes(repo)).toEqual(['note-first']);
    expect(repo.json(['search', 'note-first'])).toMatchObject([
      { kind: 'worklog', title: expect.stringContaining(`${first}, `) },
    ]);
  });

  test('four repos with one name that write concurrently get separate worklogs', async () => {
    const first = TestRepo.create();
    const repos = [first, ...['b', 'c', 'd'].map((parent) => createSiblingRepo(first, `../${parent}/app`))];
    await Promise.all(repos.map((repo, index) => repo.start(['note', `note-${index}`]).done));
    expect(repos.map(listBriefNotes)).toEqual([['note-0'], ['note-1'], ['note-2'], ['note-3']]);
  });
});

describe('a repo', () => {
  test('keeps its notes when moved, and a new repo at the old path has none', () => {
    const repo = TestRepo.create();
    saveNote(repo, 'note-old');
    const moved = repo.at('../shop');
    renameSync(repo.path, moved.path);
    expect(listBriefNotes(moved)).toEqual(['note-old']);
    expect(saveNote(createSiblingRepo(moved, '../app'), 'note-new')).toBe('app-2/main.md');
    expect(saveNote(moved, 'note-more')).toBe('app/main.md');
  });

  test('does not share its notes with a copy of its directory', () => {
    const repo = TestRepo.create();
    saveNote(repo, 'note-original');
    const copy = repo.at('../copy/app');
    cpSync(repo.path, copy.path, { recursive: true });
    saveNote(copy, 'note-copy');
    expect([listBriefNotes(repo), listBriefNotes(copy)]).toEqual([['note-original'], ['note-copy']]);
  });

  test('keeps its notes when cloned again at the same path, even if its remote was added after the first note', () => {
    const repo = TestRepo.create();
    const parent = repo.at('..');
    saveNote(repo, 'note-a');
    parent.git('clone', '--bare', 'app', 'remote.git');
    repo.git('remote', 'add', 'origin', parent.at('remote.git').path);
    saveNote(repo, 'note-b');
    rmSync(repo.path, { recursive: true });
    parent.git('clone', parent.at('remote.git').path, 'app');
    expect(saveNote(repo, 'note-c')).toBe('app/main.md');
    expect(listBriefNotes(repo)).toEqual(['note-a', 'note-b', 'note-c']);
  });
});

describe('a branch', () => {
  function createBranchWithNote(branch: string) {
    const repo = TestRepo.create();
    repo.git('switch', '-c', branch);
    saveNote(repo, 'note-old');
    return repo;
  }

  test('keeps its notes when renamed, and a new one with its old name starts empty', () => {
    const repo = createBranchWithNote('old');
    repo.git('branch', '-m', 'new');
    repo.git('switch', '-c', 'old');
    saveNote(repo, 'note-new');
    expect(listBriefNotes(repo)).toEqual(['note-new']);
    repo.git('switch', 'new');
    expect(listBriefNotes(repo)).toEqual(['note-old']);
  });

  test('keeps its notes when renamed over another branch', () => {
    const repo = createBranchWithNote('keep');
    repo.git('switch', '-c', 'drop');
    saveNote(repo, 'note-dropped');
    repo.git('switch', 'keep');
    repo.git('branch', '-M', 'drop');
    expect(listBriefNotes(repo)).toEqual(['note-old']);
    saveNote(repo, 'note-more');
    expect(listBriefNotes(repo)).toEqual(['note-old', 'note-more']);
  });

  test('does not share its notes with a copy, and regains them when deleted and recreated', () => {
    const repo = createBranchWithNote('one');
    repo.git('branch', '-c', 'two');
    repo.git('switch', 'two');
    saveNote(repo, 'note-copy');
    expect(listBriefNotes(repo)).toEqual(['note-copy']);
    repo.git('branch', '-D', 'one');
    repo.git('switch', '-c', 'one');
    expect(listBriefNotes(repo)).toEqual(['note-old']);
  });

  test('that was recreated has its state marked as outdated until the next checkpoint', () => {
    const repo = createBranchWithNote('one');
    const readStateHeading = () => /^## Branch state.*/m.exec(repo.runExpectingSuccess(['resume']))![0];
    const saveState = () => repo.json(['ticket', 'checkpoint', '--draft', '-'], 'note-state').file;
    saveState();
    repo.git('branch', '-m', 'two');
    expect(readStateHeading()).toContain('ground truth');
    repo.git('switch', 'main');
    repo.git('branch', '-D', 'two');
    repo.git('switch', '-c', 'one');
    expect(readStateHeading()).toContain('before this branch was created');
    saveNote(repo, 'note-new');
    expect(readStateHeading()).toContain('before this branch was created');
    const file = saveState();
    expect(readStateHeading()).toContain('ground truth');

    // `git switch -C` keeps the branch's configuration, so only the reflog shows that the branch was recreated.
    repo.git('switch', 'main');
    repo.commit('Meanwhile');
    const futureDate = `${Math.ceil(statSync(file).mtimeMs / 1000) + 5} +0000`;
    repo.run('git', ['switch', '-C', 'one'], { env: { GIT_COMMITTER_DATE: futureDate } });
    expect(readStateHeading()).toContain('before this branch was created');
  });

  test('keeps its worklog during a rebase', () => {
    const repo = createBranchWithNote('work');
    repo.commit('Ours', 'file', 'ours');
    repo.git('switch', 'main');
    repo.commit('Theirs', 'file', 'theirs');
    expect(() => repo.git('rebase', 'main', 'work')).toThrow(/conflict/i);
    expect(saveNote(repo, 'note-rebase')).toBe('app/work.md');
  });

  test('each detached worktree has a separate worklog, even with equal directory names', () => {
    const repo = TestRepo.create();
    repo.git('switch', '--detach');
    repo.git('worktree', 'add', '--detach', '../other/app');
    saveNote(repo, 'note-main');
    saveNote(repo.at('../other/app'), 'note-linked');
    expect(listBriefNotes(repo.at('../other/app'))).toEqual(['note-linked']);
    renameSync(repo.path, repo.at('../moved').path);
    expect(listBriefNotes(repo.at('../moved'))).toEqual(['note-main']);
  });

  test.skipIf(process.platform === 'win32').each([
    ['long', `${'a'.repeat(200)}/${'b'.repeat(200)}`],
    ['long in bytes', `${'界'.repeat(70)}/${'🙂'.repeat(50)}`],
    ['a device', 'nul'],
    ['forbidden characters', 'a<b>|"c"'],
    ['config syntax', 'a=b#;$1'],
  ])('gets a valid, unique file name when its name is unsafe: %s', (_, branch) => {
    const repo = TestRepo.create();
    repo.git('switch', '-c', branch);
    expect(basename(saveNote(repo, 'note-a'))).not.toMatch(/[<>|"]|^nul\./);
    for (const draft of ['note-past', 'note-state'])
      repo.runExpectingSuccess(['ticket', 'checkpoint', '--draft', '-'], draft);
    repo.git('switch', '-c', `${branch}2`);
    saveNote(repo, 'note-b');
    repo.git('branch', '-m', branch, 'plain');
    repo.git('switch', 'plain');
    expect(listBriefNotes(repo)).toEqual(['note-state', 'note-a']);
  });

  test.skipIf(process.platform === 'win32').each(['a|b', 'x'.repeat(180)])(
    'appends to an existing worklog with an unsanitized file name: %#',
    (branch) => {
      const repo = TestRepo.create();
      repo.git('switch', '-c', branch);
      repo.write(join(repo.claude, 'sessions/app', `${branch}.md`), 'note-before\n');
      saveNote(repo, 'note-after');
      expect(listBriefNotes(repo)).toEqual(['note-before', 'note-after']);
    },
  );
});
