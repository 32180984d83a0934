import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { installPlugin, refreshPlugin } from '../../../src/agent/install/install';
import { generateShellLauncher } from '../../../src/agent/install/launcher';
import { claude } from '../../../src/clients/claude';
import { stubProgramOnPath } from '../../support/hook-events';
import { cliFile, TestRepo } from '../../support/repo';

afterEach(() => vi.unstubAllEnvs());

/** Creates a repo whose CLAUDE_CONFIG_DIR contains shell metacharacters, and a copy of the build to install from. */
function createMachine() {
  const baseRepo = TestRepo.create();
  const repo = new TestRepo(baseRepo.path, { CLAUDE_CONFIG_DIR: join(baseRepo.claude, `it's "my" $HOME é`) });
  vi.stubEnv('CLAUDE_CONFIG_DIR', repo.claude);
  // A real client on this machine must not be started.
  repo.env.PATH = stubProgramOnPath(repo, 'claude', 'echo 2.1.358');
  const dist = join(baseRepo.claude, 'extension', 'dist');
  cpSync(dirname(cliFile), dist, { recursive: true });
  const plugin = repo.at(join(repo.claude, 'skills', 'binnacle'));
  return { repo, dist, plugin, launcher: join(plugin.path, 'bin', 'binnacle') };
}

const listSortedFiles = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(directory, path)).isFile())
    .sort();

const manifestName = '.binnacle-install.json';
const updateManifest = (plugin: TestRepo, changes: object) =>
  plugin.write(manifestName, JSON.stringify({ ...JSON.parse(plugin.read(manifestName)), ...changes }));

describe('install', () => {
  test('is idempotent, and repairs corrupt plugin files', () => {
    const { repo, plugin } = createMachine();
    const listModificationTimes = () =>
      listSortedFiles(repo.claude).map((path) => [path, statSync(join(repo.claude, path)).mtimeMs]);
    expect(repo.runExpectingSuccess(['install'])).toContain(plugin.path);
    const initialTimes = listModificationTimes();
    repo.runExpectingSuccess(['install']);
    expect(listModificationTimes()).toEqual(initialTimes);
    plugin.write('hooks/hooks.json', '');
    plugin.write(manifestName, '{}');
    expect(repo.runExpectingError(['uninstall'])).toContain('Install it again');
    repo.runExpectingSuccess(['install']);
    repo.runExpectingSuccess(['doctor']);
  });

  test('installs hooks that run with no node on PATH, the source deleted, and a parent ES module package', () => {
    const { repo, dist, plugin } = createMachine();
    repo.write(join(repo.claude, 'package.json'), '{"type":"module"}');
    repo.run(process.execPath, [join(dist, 'cli.js'), 'install']);
    rmSync(dist, { recursive: true });
    repo.runExpectingSuccess(['note', 'Ruled out a cache.']);
    const { command, args } = JSON.parse(plugin.read('hooks/hooks.json')).hooks.SessionStart[0].hooks[0];
    const options = { input: '{"hook_event_name":"SessionStart"}', env: { PATH: repo.path } };
    const { stdout } = repo.run(command, args, options);
    expect(stdout).toContain('Ruled out a cache.');
  });

  test('the launcher uses the editor’s runtime, then node on PATH, and with neither a hook still exits 0', () => {
    const { repo, plugin, launcher } = createMachine();
    repo.runExpectingSuccess(['install']);
    const editor = join(stubProgramOnPath(repo, 'code', 'echo "$ELECTRON_RUN_AS_NODE $2"').split(':')[0], 'code');
    plugin.write(launcher, generateShellLauncher({ path: editor, electron: true }, claude));
    expect(repo.run(launcher, ['a b']).stdout).toBe('1 a b\n');
    rmSync(editor);
    expect(repo.run(launcher, ['--version']).stdout).toBe(repo.runExpectingSuccess(['--version']));
    const env = { PATH: repo.path };
    expect(repo.run(launcher, ['hook'], { env })).toMatchObject({ status: 0, stdout: '' });
    expect(JSON.parse(repo.run(launcher, ['hook', 'start'], { env }).stdout).systemMessage).toMatch(/gone.*install/);
    expect(repo.run(launcher, ['status'], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/again/),
    });
  });

  test.each(['SKILL.md', '.claude-plugin/plugin.json', 'skills/resume/SKILL.md'])(
    'fails on an existing %s that it did not write, and leaves it unchanged',
    (path) => {
      const { repo, plugin } = createMachine();
      plugin.write(path, 'Not ours.');
      expect(repo.runExpectingError(['install'])).toContain('left alone');
      repo.cli(['uninstall']);
      expect([listSortedFiles(plugin.path), plugin.read(path)]).toEqual([[path], 'Not ours.']);
    },
  );
});

test('uninstall preserves notes, settings and the user’s files, and a reinstall succeeds', () => {
  const { repo, plugin } = createMachine();
  expect(repo.runExpectingSuccess(['uninstall'])).toContain('not installed');
  repo.runExpectingSuccess(['note', 'Ruled out a cache.']);
  const userFiles = ['../../settings.json', '../other/SKILL.md', 'hooks/mine.sh'];
  for (const path of userFiles) plugin.write(path, '{ }');
  const before = listSortedFiles(repo.claude);
  repo.runExpectingSuccess(['install']);
  updateManifest(plugin, { files: [...JSON.parse(plugin.read(manifestName)).files, userFiles[0]] });
  expect(repo.runExpectingSuccess(['uninstall'])).toContain('Removed');
  expect(listSortedFiles(repo.claude)).toEqual(before);
  for (const path of userFiles) expect(plugin.read(path)).toBe('{ }');
  expect(repo.runExpectingSuccess(['resume'])).toContain('Ruled out a cache.');
  repo.runExpectingSuccess(['install']);
});

describe('refresh', () => {
  test('updates the plugin for a new build or a missing runtime, and never installs or downgrades it', async () => {
    const { repo, dist, plugin } = createMachine();
    expect(await refreshPlugin(claude, dist)).toBe(false);
    expect(existsSync(repo.claude)).toBe(false);
    await installPlugin(claude, dist);
    expect(await refreshPlugin(claude, dist)).toBe(false);

    rmSync(join(dist, 'skills', 'work-save.md'));
    repo.write(join(dist, 'build-id'), 'next');
    expect(await refreshPlugin(claude, dist)).toBe(true);
    expect(existsSync(join(plugin.path, 'skills', 'work-save'))).toBe(false);
    updateManifest(plugin, { runtime: { path: join(dist, 'gone'), electron: false } });
    expect(await refreshPlugin(claude, dist)).toBe(true);
    updateManifest(plugin, { version: '99.0.0', build: 'newer' });
    expect(await refreshPlugin(claude, dist)).toBe(false);
  });

  test('keeps a working runtime, and replaces one that cannot run the new build', async () => {
    const { repo, dist, plugin } = createMachine();
    const getRuntimeAfterUpdate = async (script: string) => {
      const path = join(stubProgramOnPath(repo, 'runtime', script).split(':')[0], 'runtime');
      await installPlugin(claude, dist, { path, electron: false });
      repo.write(join(dist, 'build-id'), script);
      expect(await refreshPlugin(claude, dist)).toBe(true);
      return JSON.parse(plugin.read(manifestName)).runtime.path;
    };
    expect(await getRuntimeAfterUpdate(`exec "${process.execPath}" "$@"`)).toMatch(/runtime$/);
    expect(await getRuntimeAfterUpdate('echo undefined')).toBe(process.execPath);
  });

  test('completes an update that failed partway', async () => {
    const { repo, dist, plugin, launcher } = createMachine();
    await installPlugin(claude, dist);
    repo.write(join(dist, 'build-id'), 'next');
    repo.write(join(dist, 'later', 'part.js'), '');
    const blockingFile = plugin.write('dist/later', '');
    await expect(refreshPlugin(claude, dist)).rejects.toThrow();
    rmSync(blockingFile);
    expect(await refreshPlugin(claude, dist)).toBe(true);
    expect(repo.run(launcher, ['doctor']).status).toBe(0);
  });
});

describe('doctor', () => {
  type Machine = ReturnType<typeof createMachine>;
  const hooksDisabledJson = '{"disableAllHooks":true}';
  test.each<[string, (createMachine: Machine) => unknown, RegExp]>([
    ['plugin', ({ repo }) => repo.runExpectingSuccess(['uninstall']), /not installed.*binnacle install/],
    ['plugin', ({ plugin }) => plugin.write('dist/hook.js', ''), /hook\.js.*binnacle install/],
    ['plugin', ({ plugin }) => updateManifest(plugin, { build: 'old' }), /another build/],
    ['plugin', ({ repo, launcher }) => repo.run('chmod', ['-x', launcher]), /cannot be run/],
    ['hooks', ({ plugin }) => plugin.write('../../settings.json', hooksDisabledJson), /Remove disableAllHooks/],
    ['hooks', ({ repo }) => repo.write('.claude/settings.local.json', hooksDisabledJson), /settings\.local\.json/],
    [
      'hooks',
      ({ plugin }) => plugin.write('../../settings.json', '{"enabledPlugins":{"binnacle@x":false}}'),
      /binnacle@x/,
    ],
    ['hooks', ({ plugin }) => plugin.write('../../settings.json', '{"a": }'), /settings\.json cannot be read/],
    [
      'version',
      ({ repo }) => (repo.env.PATH = `${stubProgramOnPath(repo, 'claude', 'echo 2.1.9')}`),
      /2\.1\.9 is older/,
    ],
    ['notes', ({ plugin }) => plugin.write('../../sessions', ''), /CLAUDE_CONFIG_DIR/],
    ['git', ({ repo }) => (repo.env.PATH = repo.path), /Install git/],
    ['git', ({ repo }) => (repo.env.PATH = stubProgramOnPath(repo, 'git', 'echo git version 2.9.0')), /too old/],
    ['run', ({ repo }) => mkdirSync(repo.file, { recursive: true }), /binnacle check/],
  ])('reports a failed %s check with a hint (%#)', (check, injectFault, message) => {
    const machine = createMachine();
    machine.repo.runExpectingSuccess(['install']);
    injectFault(machine);
    const { status, stdout } = machine.repo.cli(['doctor', '--json']);
    expect(status).toBe(1);
    expect(JSON.parse(stdout).filter(({ ok }) => !ok)).toEqual([
      { check, ok: false, message: expect.stringMatching(message) },
    ]);
  });
});
