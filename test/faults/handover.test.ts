import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { serializeRecords } from '../../src/platform/fs/records';
import { commitAndCloseSession, createMachines, pullIntoWorktree } from '../support/machines';
import type { TestRepo } from '../support/repo';

async function listenOnFreePort(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

function writeScript(directory: TestRepo, path: string, text: string) {
  const file = directory.write(path, `#!/bin/sh\n${text}\n`);
  chmodSync(file, 0o755);
  return file;
}

describe('the remote transport', () => {
  test('push and pull succeed over git daemon', async () => {
    const { bare, desktop, run } = createMachines();
    const port = await listenOnFreePort(
      createServer({ pauseOnConnect: true }, (socket) => {
        const flags = ['--inetd', '--export-all', '--enable=receive-pack', `--base-path=${dirname(bare.path)}`];
        spawn('git', ['daemon', ...flags], { stdio: [socket, socket, 'ignore'] }).on('exit', () => socket.destroy());
      }),
    );
    for (const checkout of [run, desktop])
      checkout.git('remote', 'set-url', 'origin', `git://127.0.0.1:${port}/remote.git`);
    commitAndCloseSession(run, 1, 'a queue');
    expect(await run.start(['push']).done).toEqual({ status: 0, stderr: '' });
    expect(await desktop.start(['pull', 'feat-client']).done).toEqual({ status: 0, stderr: '' });
    expect(desktop.json(['list'])).toMatchObject([{ gate: 'continue', session: '2 of 3' }]);
  });

  test('push and pull use GIT_SSH_COMMAND or core.sshCommand', () => {
    const { bare, desktop, run } = createMachines();
    const ssh = writeScript(bare, '../ssh', 'for last; do :; done; exec sh -c "$last"');
    for (const checkout of [run, desktop]) checkout.git('remote', 'set-url', 'origin', `ssh://127.0.0.1${bare.path}`);
    expect(run.cli(['push'], { env: { GIT_SSH_COMMAND: ssh } }).stderr).toBe('');
    desktop.git('config', 'core.sshCommand', ssh);
    pullIntoWorktree(desktop);
  });

  test('push reports distinct errors for HTTP 401, a refused connection and a timeout', async () => {
    const { run } = createMachines();
    const pushToPort = async (port: number) => {
      run.git('remote', 'set-url', 'origin', `http://127.0.0.1:${port}/x.git`);
      return (await run.start(['push']).done).stderr;
    };
    const authServer = createHttpServer((_, response) =>
      response.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end(),
    );
    const port = await listenOnFreePort(authServer);
    expect(await pushToPort(port)).toContain('refused the login');
    authServer.close();
    expect(await pushToPort(port)).toContain('Could not get through');
    expect(
      await pushToPort(await listenOnFreePort(createServer((socket) => onTestFinished(() => void socket.destroy())))),
    ).toContain('did not answer in time');
  });

  test('push updates no branch if the remote rejects refs/binnacle', () => {
    const { bare, run, remoteRefs } = createMachines();
    const before = remoteRefs();
    writeScript(bare, 'hooks/update', 'case $1 in refs/binnacle/*) echo "Not allowed here."; exit 1;; esac');
    expect(run.runExpectingJsonError(['push'])).toMatchObject({
      code: 'remote-rejected',
      message: expect.stringContaining('Not allowed here.'),
    });
    expect([remoteRefs(), run.status().handover]).toEqual([before, null]);
  });

  test('push succeeds after an earlier push was killed after it updated the remote', async () => {
    const { bare, run } = createMachines();
    writeScript(bare, 'hooks/post-receive', 'touch landed; until [ -e killed ]; do sleep 0.05; done');
    const { child, done } = run.start(['push']);
    await expect.poll(() => existsSync(`${bare.path}/landed`), { timeout: 20_000 }).toBe(true);
    child.kill('SIGKILL');
    bare.write('killed', '');
    await done;
    commitAndCloseSession(run, 1, 'a queue');
    run.runExpectingSuccess(['push']);
  });

  test('push rejects an unknown remote, and pull fails if there is no remote', () => {
    const { run } = createMachines();
    expect(run.runExpectingError(['push', '--', '--upload-pack=x'])).toContain('Name one of: origin');
    run.git('remote', 'remove', 'origin');
    expect(run.runExpectingError(['pull'])).toContain('no remote');
  });
});

describe('an untrusted handover payload', () => {
  /** Pushes the run, then applies `change` to the files and manifest of the remote's handover commit. */
  function pushAlteredPayload(
    change: (files: Record<string, string>, manifest: Record<string, unknown>) => unknown,
    fixture = createMachines(),
  ) {
    const { bare, run } = fixture;
    const { ref } = run.json(['push']);
    const names = bare.git('ls-tree', '--name-only', ref).split('\n');
    const files = Object.fromEntries(names.map((name) => [name, bare.run('git', ['show', `${ref}:${name}`]).stdout]));
    const manifest = JSON.parse(bare.git('log', '-1', '--format=%b', ref));
    change(files, manifest);
    const runGitWithInput = (args: string[], input: string) => bare.run('git', args, { input }).stdout.trim();
    const rows = Object.entries(files).map(
      ([name, text]) => `100644 blob ${runGitWithInput(['hash-object', '-w', '--stdin'], text)}\t${name}\n`,
    );
    bare.git(
      'update-ref',
      ref,
      runGitWithInput(['commit-tree', runGitWithInput(['mktree'], rows.join(''))], `x\n\n${JSON.stringify(manifest)}`),
    );
    return fixture;
  }
  const createFieldEdit = (key: string, line: string) => (files: Record<string, string>) =>
    (files['binnacle.md'] = files['binnacle.md'].replace(new RegExp(`^${key}:.*`, 'm'), line));

  test('pull ignores its id, worktree and plan paths, and derives local ones', () => {
    const fixture = createMachines();
    const { desktop } = fixture;
    const privateFile = desktop.write('../private.md', '# The design\n');
    pushAlteredPayload((files, manifest) => {
      createFieldEdit('plan_path', `plan_path: ${privateFile}`)(files);
      createFieldEdit('worktree', `worktree: ${desktop.env.HOME}/elsewhere`)(files);
      Object.assign(manifest, { id: '../../x', planInRepo: '../../private.md' });
      files['.gitconfig'] = 'x';
    }, fixture);
    const { worktree, planPath, id } = desktop.json(['pull', 'feat/client']);
    expect([id, worktree, dirname(planPath)]).toEqual([
      'feat-client',
      `${desktop.path}.worktrees/client`,
      `${desktop.claude}/plans`,
    ]);
  });

  test.each<[string, Parameters<typeof pushAlteredPayload>[0], string]>([
    ['a newer format', (_, manifest) => (manifest.format = 2), 'newer-format'],
    ['the trunk as its branch', (_, manifest) => (manifest.branch = 'main'), 'bad-handover'],
    ['an option as its branch', (_, manifest) => (manifest.branch = '--upload-pack=x'), 'bad-handover'],
    ['a second plan_path', createFieldEdit('plan_path', 'plan_path: none\nplan_path: /etc/hostname'), 'bad-handover'],
    ['no binnacle', (files) => delete files['binnacle.md'], 'bad-handover'],
    ['corrupt decisions', (files) => (files.pending = serializeRecords([{ kind: 'other' }])), 'bad-handover'],
    ['too large a plan', (files) => (files['plan.md'] = 'x'.repeat(17_000_000)), 'too-large'],
  ])('with %s is rejected, and pull creates no run or branch', (_title, change, code) => {
    const { desktop } = pushAlteredPayload(change);
    expect(desktop.json(['pull'])).toHaveLength(1);
    expect(desktop.runExpectingJsonError(['pull', 'feat-client']).code).toBe(code);
    expect([desktop.json(['list']), desktop.git('branch', '--format=%(refname:short)')]).toEqual([[], 'main']);
  });

  test('pull runs neither its git hooks nor the set-up command, and rejects a symlinked .claude', () => {
    const { desktop, run } = createMachines();
    const markerFile = `${desktop.env.HOME}/ran`;
    writeScript(run, '.hooks/post-checkout', `touch "${markerFile}"`);
    run.git('add', '.');
    run.git('commit', '-m', 'Add a hook');
    run.runExpectingSuccess(['push']);
    desktop.git('config', 'core.hooksPath', '.hooks');
    desktop.git('config', 'binnacle.setupCommand', `touch "${markerFile}"`);
    const desktopRun = pullIntoWorktree(desktop);
    run.commit('More');
    run.runExpectingSuccess(['push']);
    desktopRun.runExpectingSuccess(['pull']);
    expect([existsSync(markerFile), existsSync(`${desktopRun.path}/More.txt`)]).toEqual([false, true]);

    const symlinkFixture = createMachines();
    symlinkFixture.run.runExpectingSuccess(['push']);
    symlinkFixture.desktop.git('fetch');
    symlinkFixture.desktop.git('switch', 'feat/client');
    symlinkSync('..', `${symlinkFixture.desktop.path}/.claude`);
    for (const args of [['add', '.claude'], ['commit', '-m', 'Link'], ['push']]) symlinkFixture.desktop.git(...args);
    expect(symlinkFixture.machine('third').runExpectingJsonError(['pull', 'feat-client']).code).toBe('bad-handover');
  });
});
