import { spawnSync } from 'node:child_process';
import { closeSync, cpSync, existsSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { hasWine, windowsNode } from '../../scripts/support/wine.mjs';
import { cliFile, readSample, TestRepo } from '../support/repo';

// Wine has no git and does not reproduce NTFS file locking, so these tests cover neither.
describe.skipIf(!hasWine)('under Wine, with an accent and a space in the home directory', () => {
  const tempDirectory = TestRepo.createDirectory();
  const prefix = join(tempDirectory.path, 'wine');
  const home = tempDirectory.at(join(prefix, 'drive_c', 'users', 'José Núñez'));
  const toWindowsPath = (path: string) => `C:${path.slice(join(prefix, 'drive_c').length).replaceAll('/', '\\')}`;
  const node = join(home.path, 'tools', 'node.exe');

  /** Runs Wine with no network. Wine needs files, not pipes, for stdin, stdout and stderr. */
  function runWine(args: string[], input = '') {
    const files = ['in', 'out', 'err'].map((name) => tempDirectory.write(name, name === 'in' ? input : ''));
    const stdio = files.map((file, index) => openSync(file, index === 0 ? 'r' : 'w'));
    const env = {
      PATH: process.env.PATH,
      HOME: tempDirectory.path,
      LANG: 'C.UTF-8',
      WINEPREFIX: prefix,
      WINEDEBUG: '-all',
      WINEDLLOVERRIDES: 'mscoree,mshtml=',
    };
    const script = 'wine "$@"; status=$?; wineserver -k; wineserver -w; exit $status';
    const cwd = existsSync(home.path) ? join(home.path, 'app') : tempDirectory.path;
    const { status } = spawnSync('unshare', ['--map-root-user', '--net', 'sh', '-c', script, 'sh', ...args], {
      cwd,
      env,
      stdio,
    });
    stdio.forEach((descriptor) => closeSync(descriptor));
    return { status, stdout: tempDirectory.read('out'), stderr: tempDirectory.read('err') };
  }

  /** Wine overwrites USERPROFILE, so a Node wrapper resets it and then spawns `program`. */
  function runProgram(program: string, args: string[], { input = '', shell = false } = {}) {
    const options = { shell, stdio: 'inherit' };
    const script = tempDirectory.write(
      'start.js',
      `process.env.USERPROFILE = ${JSON.stringify(toWindowsPath(home.path))};
       process.exit(require('child_process').spawnSync(...${JSON.stringify([program, args, options])}).status);`,
    );
    return runWine([windowsNode, `Z:${script}`], input);
  }

  const runCli = (args: string[], runtime = node) => runProgram(toWindowsPath(runtime), [`Z:${cliFile}`, ...args]);

  function runSessionStartHook() {
    const { command } = JSON.parse(home.read('.codex/binnacle/plugin/hooks/hooks.json')).hooks.SessionStart[0].hooks[0];
    const input = JSON.stringify({
      hook_event_name: 'SessionStart',
      session_id: 'one',
      cwd: toWindowsPath(join(home.path, 'app')),
    });
    const { status, stdout, stderr } = runProgram(command, [], { input, shell: true });
    expect(status, stderr).toBe(0);
    return JSON.parse(stdout);
  }

  beforeAll(() => {
    runWine(['winecfg', '-v', 'win10']);
    mkdirSync(join(home.path, 'app'), { recursive: true });
    cpSync(windowsNode, node);
  });

  test('note, resume and status succeed, and doctor reports that git is missing', () => {
    expect(runCli(['note', 'Descarté la caché.']).status).toBe(0);
    expect(runCli(['resume']).stdout).toContain('Descarté la caché.');
    const file = home.write('other/.claude/binnacle.md', readSample('current.md').replaceAll('\n', '\r\n'));
    expect(JSON.parse(runCli(['status', toWindowsPath(file), '--json']).stdout).entryCount).toBeGreaterThan(0);
    expect(runCli(['doctor'])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/PROBLEM git.*not installed/),
      stderr: '',
    });
  });

  test('an installed hook returns the notes, and a system message after its runtime is deleted', () => {
    expect(runCli(['install', '--agent', 'codex']).status).toBe(0);
    expect(home.read('.codex/binnacle/bin/binnacle.cmd')).toMatch(/^[ -~\r\n]+$/);
    expect(runSessionStartHook().hookSpecificOutput.additionalContext).toContain('Descarté la caché.');
    rmSync(dirname(node), { recursive: true });
    expect(runSessionStartHook().systemMessage).toContain('is gone');
  });

  test('uninstall removes the .codex directory', () => {
    cpSync(windowsNode, node);
    expect(runCli(['uninstall', '--agent', 'codex']).status).toBe(0);
    expect(existsSync(join(home.path, '.codex'))).toBe(false);
  });
});
