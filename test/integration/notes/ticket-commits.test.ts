import { spawn } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { TestRepo } from '../../support/repo';

const checkpoint = ['ticket', 'checkpoint', '--draft', '-'];
const checkpointWithNewFile = [...checkpoint, '--include', 'new'];
const token = `gh${'p'}_${['k9Rt2', 'Wm5Qa', 'Lz8Vc', 'N3pXe', '7GbJ4', 'sYh6D', 'u1FoTq'].join('')}`;

/** Creates a repo with a partially staged file and an untracked file. */
function createDirtyRepo() {
  const repo = TestRepo.create();
  repo.commit('Add notes', 'notes', 'one\n');
  repo.write('notes', 'one\ntwo\n');
  repo.git('add', 'notes');
  repo.write('notes', 'one\ntwo\nthree\n');
  repo.write('new/file', 'new\n');
  return repo;
}

function readIndexAndHead(repo: TestRepo) {
  return [readFileSync(join(repo.path, '.git/index')).toString('base64'), repo.git('rev-parse', 'HEAD')];
}

function addHook(repo: TestRepo, name: string, script: string) {
  chmodSync(repo.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
}

test('checkpoint reports the branch and the committed files, also for a root commit', () => {
  const repo = createDirtyRepo();
  expect(repo.runExpectingSuccess(checkpointWithNewFile, 'Plan')).toMatch(
    /Committed 2 files to main as \w{7}: new\/file, notes\./,
  );
  expect(repo.git('status', '--short')).toBe('');
  expect(repo.json(checkpoint, 'Plan')).toMatchObject({ committed: false, files: [] });

  const emptyRepo = TestRepo.createDirectory();
  emptyRepo.git('init');
  emptyRepo.write('new', '');
  const result = emptyRepo.json(checkpointWithNewFile, 'Plan');
  expect(result).toMatchObject({
    committed: true,
    branch: 'main',
    files: ['new'],
    sha: emptyRepo.git('rev-parse', '@'),
  });
});

test.each<[string, string, (repo: TestRepo) => unknown, object?]>([
  ['a detached HEAD', 'detached-head', (repo) => repo.git('switch', '--detach')],
  ['a bisect', 'git-busy', (repo) => repo.git('bisect', 'start')],
  [
    'conflict markers',
    'conflict-markers',
    (repo) => repo.write('notes', `one\n${'<'.repeat(7)} ours\na\n=======\n`),
    { places: [{ file: 'notes', line: 2 }] },
  ],
  [
    'a secret in a new file',
    'secret-in-diff',
    (repo) => repo.write('new/la "señal" 1', `++ b/other\nuse ${token}\n`),
    { places: [{ file: 'new/la "señal" 1', line: 2 }] },
  ],
  [
    'a secret in a file marked -diff',
    'secret-in-diff',
    (repo) => [repo.write('.git/info/attributes', 'notes -diff\n'), repo.write('notes', `one\n${token}\n`)],
    { places: [{ file: 'notes', line: 2 }] },
  ],
  ['a secret after a NUL byte', 'secret-in-diff', (repo) => repo.write('new/data', `\0${token}\0`)],
  [
    'a secret at the end of a 68 MB line',
    'secret-in-diff',
    (repo) => repo.write('new/data', `${'1,2,'.repeat(17e6)}${token}`),
    { places: [{ file: 'new/data', line: 1 }] },
  ],
  [
    'a secret that the tests wrote',
    'secret-in-diff',
    (repo) => repo.git('config', 'binnacle.testCommand', `echo ${token} >> notes`),
  ],
  ['failing tests', 'tests-failed', (repo) => repo.git('config', 'binnacle.testCommand', 'exit 1')],
  ['a hook that stages and fails', 'git-failed', (repo) => addHook(repo, 'pre-commit', 'git add -A; exit 1')],
  ['an ignored file', 'git-failed', (repo) => repo.write('.git/info/exclude', 'new\n')],
])('checkpoint fails on %s, and leaves the index and the branch unchanged', (_, code, prepare, data) => {
  const repo = createDirtyRepo();
  prepare(repo);
  const before = readIndexAndHead(repo);
  const error = repo.runExpectingJsonError(checkpointWithNewFile, 'Plan');
  expect(error).toMatchObject({ code, ...(data && { data }) });
  expect(JSON.stringify(error)).not.toContain(token);
  expect(readIndexAndHead(repo)).toEqual(before);
  expect(repo.runExpectingSuccess(['resume'])).not.toContain('Branch state');
});

test('a manually committed secret does not block a checkpoint when its file is edited, moved or emptied', () => {
  const repo = TestRepo.create();
  repo.write('First-commit.txt', `${token}\n`);
  expect(repo.runExpectingError(checkpoint, 'Plan')).toMatch(/First-commit\.txt:1[^]*commit it yourself/);
  repo.git('commit', '-am', 'By hand');
  repo.write('First-commit.txt', `Title\n=======\n${token}\n`);
  expect(repo.json(checkpoint, 'Plan').committed).toBe(true);
  repo.git('mv', 'First-commit.txt', 'moved');
  expect(repo.json(checkpoint, 'Plan').committed).toBe(true);
  repo.write('moved', '');
  expect(repo.json(checkpoint, 'Plan').committed).toBe(true);
});

test('a secret that a clean filter removes does not stop the commit', () => {
  const repo = createDirtyRepo();
  repo.git('config', 'filter.encrypt.clean', 'git hash-object --stdin');
  repo.write('.git/info/attributes', 'notes filter=encrypt\n');
  repo.write('notes', token);
  expect(repo.json(checkpoint, 'Plan').committed).toBe(true);
  expect(repo.git('show', 'HEAD:notes')).not.toContain(token);
});

test('checkpoint runs the test script of the nearest package that has one', () => {
  const repo = TestRepo.create();
  repo.write('package.json', JSON.stringify({ scripts: { test: 'echo root failed; exit 1' } }));
  repo.write('packages/api/package.json', JSON.stringify({ scripts: { test: 'test -f src/a' } }));
  repo.write('packages/api/src/a', '');
  repo.write('packages/web/package.json', '{}');
  expect(repo.at('packages/api/src').runExpectingSuccess(checkpoint, 'Plan')).toContain(
    'passed (npm test, in packages/api)',
  );
  expect(repo.at('packages/web').runExpectingError(checkpoint, 'Plan')).toContain('root failed');
});

test('a test failure reports the tail of the output and the path of the full log', () => {
  const repo = TestRepo.create();
  repo.git('config', 'binnacle.testCommand', 'seq 9000; echo differs >&2; seq 2; exit 1');
  const { message, data } = repo.runExpectingJsonError(checkpoint, 'Plan');
  expect(message).toContain(`9000\ndiffers\n1\n2\nAll of it is in ${data.log}`);
  expect(message.length).toBeLessThan(1000);
  expect(repo.read(data.log).split('\n')).toHaveLength(9004);
});

describe.skipIf(process.platform === 'win32')('Ctrl+C', () => {
  const waitScript = 'touch ../waiting; sleep 30';

  /** Sends SIGINT to the whole process group, as a terminal does, and returns the command's JSON output. */
  async function interruptCheckpoint(repo: TestRepo) {
    const options = { cwd: repo.path, env: { ...process.env, ...repo.env }, detached: true };
    const child = spawn(process.execPath, [repo.program, ...checkpointWithNewFile, '--json'], options);
    let stdout = '';
    child.stdout.on('data', (chunk) => (stdout += chunk));
    child.stdin.end('Plan');
    const closed = new Promise((resolve) => child.on('close', resolve));
    await expect.poll(() => existsSync(join(repo.path, '../waiting')), { timeout: 15_000 }).toBe(true);
    process.kill(-child.pid!, 'SIGINT');
    await closed;
    return JSON.parse(stdout);
  }

  test.each<[string, (repo: TestRepo) => unknown]>([
    ['the tests', (repo) => repo.git('config', 'binnacle.testCommand', waitScript)],
    ['tests that ignore it', (repo) => repo.git('config', 'binnacle.testCommand', `trap "" TERM; ${waitScript}`)],
    ['a hook', (repo) => addHook(repo, 'pre-commit', waitScript)],
  ])('during %s changes nothing', async (_, prepare) => {
    const repo = createDirtyRepo();
    prepare(repo);
    const before = readIndexAndHead(repo);
    expect(await interruptCheckpoint(repo)).toMatchObject({ error: { code: 'cancelled' } });
    expect(readIndexAndHead(repo)).toEqual(before);
  });

  test('after the commit reports cancelledTooLate', async () => {
    const repo = createDirtyRepo();
    addHook(repo, 'post-commit', waitScript);
    expect(await interruptCheckpoint(repo)).toMatchObject({ cancelledTooLate: true, files: ['new/file', 'notes'] });
    expect(repo.git('status', '--short')).toBe('');
  });
});
