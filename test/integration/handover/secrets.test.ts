import { describe, expect, test } from 'vitest';
import { createMachines, pullIntoWorktree } from '../../support/machines';
import { TestRepo } from '../../support/repo';

const createToken = (suffix) => ['ghp', `Bn4Xw8Qe2Ty6Ui1Op5As9Df3Gh7Jk0LzMc${suffix}`].join('_');
const [token, otherToken] = [createToken('V2'), createToken('R7')];

function dumpObjects(repo) {
  return repo.git('cat-file', '--batch-all-objects', '--batch');
}

function commitAll(repo, ...flags) {
  repo.git('add', '--all');
  repo.git('commit', '-m', 'Change', ...flags);
}

function expectSecretError(repo: TestRepo, location) {
  const error = repo.runExpectingJsonError(['push']);
  expect(error).toMatchObject({ code: 'secret-in-handover', data: { places: [expect.stringMatching(location)] } });
  expect(JSON.stringify(error)).not.toContain(token);
}

describe('push is refused, and sends nothing, for a token', () => {
  test.each<[string, RegExp, (repos: ReturnType<typeof createMachines>) => unknown]>([
    [
      'added by a merge',
      /^notes:1 in commit/,
      ({ run, laptop }) => {
        run.commit('Ours');
        laptop.commit('Theirs');
        run.git('merge', '--no-commit', 'main');
        run.write('notes', token);
        commitAll(run);
      },
    ],
    [
      'in a file marked binary',
      /^bundle:2 in commit/,
      ({ run }) => [run.commit('Mark', '.gitattributes', '* binary'), run.commit('Add', 'bundle', `\n${token}`)],
    ],
    ['after a NUL byte', /^data:1 in commit/, ({ run }) => run.commit('Add', 'data', `a\0${token}\0`)],
    ['in a commit message', /^the message of commit/, ({ run }) => commitAll(run, '--allow-empty', '-m', token)],
    ['in a file name', /^the path a\/\[redacted] in/, ({ run }) => run.commit('Add', `a/${token}`)],
    ['in a directory name', /^the path \[redacted] in/, ({ run }) => run.commit('Add', `${token}/a`)],
    [
      'in a directory name that a merge adds',
      /^the path \[redacted] in/,
      ({ run, laptop }) => {
        run.commit('Ours');
        laptop.commit('Theirs');
        run.git('merge', '--no-commit', 'main');
        run.write(`${token}/a`, 'a');
        commitAll(run);
      },
    ],
    [
      'in a commit that a replace ref hides',
      /^notes:1 in commit/,
      ({ run }) => {
        const original = run.commit('Add', 'notes', token);
        run.write('notes', 'clean');
        commitAll(run, '--amend');
        run.git('replace', original, 'HEAD');
        run.git('update-ref', 'HEAD', original);
      },
    ],
    [
      'that only a stale tracking ref and another remote have',
      /^notes:1 in commit/,
      ({ run }) => {
        run.commit('Add', 'notes', token);
        for (const remote of ['origin', 'backup']) run.git('update-ref', `refs/remotes/${remote}/old`, 'HEAD');
      },
    ],
    [
      'that the fetch URL has and the push URL lacks',
      /^notes:1 in commit/,
      ({ run, bare }) => {
        run.commit('Add', 'notes', token);
        run.git('clone', '--bare', '.', `${bare.path}-private`);
        run.git('remote', 'set-url', 'origin', `${bare.path}-private`);
        run.git('remote', 'set-url', '--push', 'origin', bare.path);
      },
    ],
    [
      'at the start of a line of a question',
      /^pending question/,
      ({ run }) => run.runExpectingSuccess(['ask', `Is this one valid?\n${token}`]),
    ],
  ])('%s', (_title, location, prepare) => {
    const repos = createMachines();
    prepare(repos);
    expectSecretError(repos.run, location);
    expect(dumpObjects(repos.bare)).not.toContain(token);
  });
});

test('a token in the reason of abandon is sent masked', () => {
  const { run, laptop, bare } = createMachines();
  run.runExpectingSuccess(['abandon', '--why', `Revoked:\n${token} today`]);
  const { ref } = laptop.json(['push', '--run', 'feat-client']);
  expect(JSON.parse(bare.git('log', '-1', '--format=%b', ref)).ending.why).toBe('Revoked:\n[redacted] today');
  expect(dumpObjects(bare)).not.toContain(token);
});

test('after amending and accepting, the old subject and path are sent masked and the run can be pulled', () => {
  const { run, bare, desktop } = createMachines();
  run.write('bin/token', 'A path that ends in a credential name precedes a blob id in the fingerprint.');
  run.write(otherToken, 'a');
  run.git('add', '.');
  run.commit(`Use ${token}`, 'client', 'code');
  run.close(1);
  expect(run.runExpectingJsonError(['push']).code).toBe('secret-in-handover');
  run.git('mv', otherToken, 'renamed');
  commitAll(run, '--amend');
  run.edit(token, 'the token');
  run.runExpectingSuccess(['check', '--accept']);
  run.runExpectingSuccess(['push']);
  const objects = dumpObjects(bare);
  expect(objects).toContain('"Use [redacted]"');
  expect(objects).not.toMatch(/ghp_/);
  expect(pullIntoWorktree(desktop).status().gate).toBe(run.status().gate);
});

test('a token that the remote’s version of a file holds is ignored after an edit and a rename, and a new one is not', () => {
  const { run, laptop } = createMachines();
  laptop.commit('Add', 'old', `${token}\n`);
  laptop.git('push');
  run.git('merge', 'main');
  run.commit('Edit', 'old', `first\n${token}\n`);
  run.git('mv', 'old', 'new');
  run.commit('Rename', 'new', `first\nsecond\n${token}\n`);
  run.runExpectingSuccess(['push']);
  run.commit('Add another', 'new', `${token} ${otherToken}\n`);
  run.commit('Edit again', 'new', `first\n${token} ${otherToken}\n`);
  expectSecretError(run, /^new:1 in commit/);
});

test('a token that was allowed once does not stop the push of an amended branch or a longer binnacle', () => {
  const { run } = createMachines();
  run.commit('Add', 'notes', token);
  run.close(1, `**State:** Uses ${token}\n**Next:** Go on.`);
  run.runExpectingSuccess(['push', '--allow-secrets']);
  run.write('notes', `${token}\nmore`);
  commitAll(run, '--amend');
  run.runExpectingSuccess(['decide', 'Keep it']);
  expect(run.json(['push']).upToDate).toBe(false);
});

test('history that the remote has is not scanned when its base has advanced and the tracking ref is missing', () => {
  const { run, laptop, desktop } = createMachines();
  laptop.commit('Add', 'notes', token);
  laptop.commit('Remove', 'notes', '');
  laptop.git('push');
  run.git('merge', 'main');
  run.commit('Work');
  desktop.git('pull');
  desktop.commit('Advance');
  desktop.git('push');
  laptop.git('update-ref', '-d', 'refs/remotes/origin/main');
  run.runExpectingSuccess(['push']);
  expect(laptop.git('for-each-ref', 'refs/remotes/origin/main')).toBe('');
});

test('a token at the end of a 68 MB line is found in less than 200 MB of memory', () => {
  const { run } = createMachines();
  run.commit('Add', 'data', `${'1,2,'.repeat(17e6)}${token}`);
  const script =
    "const fs = require('fs'); process.on('exit', () => fs.writeFileSync('../rss', String(process.resourceUsage().maxRSS)));";
  const { stdout } = run.cli(['push', '--json'], {
    env: { NODE_OPTIONS: `--require ${JSON.stringify(run.write('../report-rss.cjs', script))}` },
  });
  expect(JSON.parse(stdout).error.data.places).toEqual([expect.stringMatching(/^data:1 in commit/)]);
  expect(Number(run.read('../rss')) * 1024).toBeLessThan(200e6);
});

test('check --accept masks the removed secrets in the old text and keeps all other words', () => {
  const repo = TestRepo.create();
  const run = repo.open();
  const oldText = `Run postgres with latin1_swedish_ci at 3f9c2ab1d, DB_PASSWORD=postgres and ${token}, API_KEY=maple77q (maple77q)`;
  run.close(1, `**State:** ${oldText}\n**Next:** Go on.`);
  run.edit(oldText, 'Defaults.');
  run.runExpectingSuccess(['check', '--accept']);
  const [file] = repo.listFiles('.git/binnacle').filter((path) => path.includes('set-aside'));
  expect(repo.read(file)).toContain(
    'Run postgres with latin1_swedish_ci at 3f9c2ab1d, DB_PASSWORD=[redacted] and [redacted], API_KEY=[redacted] ([redacted])',
  );
});
