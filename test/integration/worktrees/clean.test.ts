import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { FakeClaudeSession } from '../../support/hook-events';
import {
  createLandedRun,
  expectRunRemoved,
  landedRunBranch,
  landedRunId,
  listRelativeFiles,
} from '../../support/landed-run';
import { cliFile, type TestRepo } from '../../support/repo';

function runUnprivileged(repo: TestRepo, args: string[]) {
  return repo.run('unshare', ['--map-user=1000', '--map-group=1000', process.execPath, cliFile, ...args]);
}

describe.skipIf(process.platform !== 'linux')('clean', () => {
  it('deletes only rebuildable and duplicated paths, and reports what it moves', () => {
    const deletedFiles = {
      'node_modules/a/index.js': 'x',
      'app/dist/main.js': 'x',
      'tools/__pycache__/a.pyc': 'x',
      '.venv/.gitignore': '*',
      '.venv/pyvenv.cfg': 'x',
      '.env': 'same',
    };
    // No manifest is beside dist/, and no rule matches app/build/ itself.
    const keptFiles = {
      'dist/a.txt': '1',
      'app/build/a.key': '12',
      'data/same': 'same',
      'data/empty': '',
      '.keep': '',
    };
    const rules = ['node_modules/', 'dist/', '__pycache__/', '.env', '*.key', 'data/', '*.db'];
    const { repo, run } = createLandedRun(rules, { ...deletedFiles, ...keptFiles });
    for (const path of ['.env', 'data/same']) repo.write(path, 'same');
    truncateSync(run.write('large.db', ''), 20_000_000);

    const { keptIn, kept, keptBytes, dropped } = repo.json(['clean', landedRunId]);
    expect(listRelativeFiles(repo, keptIn)).toEqual([...Object.keys(keptFiles), 'large.db'].sort());
    expect([kept[0], keptBytes]).toEqual([{ path: 'large.db', bytes: 20_000_000 }, 20_000_007]);
    expect(dropped.sort()).toEqual(['.venv/', 'app/dist/', 'node_modules/', 'tools/__pycache__/']);
    expectRunRemoved(repo, run);
  });

  it('creates no backup directory when every file is stored or rebuildable, even a read-only one', () => {
    const { repo, run } = createLandedRun(['node_modules/'], { 'node_modules/a/index.js': 'x' });
    chmodSync(join(run.path, 'node_modules/a'), 0o555);
    expect(JSON.parse(runUnprivileged(repo, ['clean', landedRunId, '--json']).stdout)).toMatchObject({
      kept: [],
      keptBytes: 0,
    });
    expect(existsSync(join(repo.path, '.git/binnacle/runs', landedRunId, 'local/ignored-files'))).toBe(false);
  });

  it('keeps a repository at any depth of a rebuildable directory', () => {
    const { repo, run } = createLandedRun(['node_modules/', 'build/', 'dist/'], {
      'app/build/a/b/.git': 'gitdir: /elsewhere',
    });
    run.git('init', '--bare', 'app/dist/origin');
    run.git('init', 'node_modules/a/node_modules/fork');
    const unpushed = run.at('node_modules/a/node_modules/fork').commit('Unpushed');
    const { keptIn, kept, dropped } = repo.json(['clean', landedRunId]);
    const fork = repo.at(join(keptIn, 'node_modules/a/node_modules/fork'));
    expect([fork.git('rev-parse', 'HEAD'), fork.git('status', '--short'), dropped]).toEqual([unpushed, '', []]);
    expect(kept.map(({ path }) => path).sort()).toEqual(['app/build/', 'app/dist/', 'node_modules/']);
  });

  it('preserves modes, links, FIFOs and names that are not UTF-8, and follows no link', () => {
    const { repo, run } = createLandedRun(['*.local', 'node_modules'], {
      '-a\n*.local': 'x',
      'target.local': 'only copy',
    });
    const getLatin1Path = (directory: string) =>
      Buffer.concat([Buffer.from(directory), Buffer.from('/é.local', 'latin1')]);
    writeFileSync(getLatin1Path(run.path), 'latin1');
    chmodSync(join(run.path, '-a\n*.local'), 0o751);
    run.run('mkfifo', ['fifo.local']);
    const external = repo.write('../external/file', 'external');
    mkdirSync(join(run.path, 'node_modules'));
    for (const path of ['link.local', 'node_modules/link']) symlinkSync(join(external, '..'), join(run.path, path));
    symlinkSync(join(run.path, 'target.local'), join(repo.path, 'target.local'));

    const { keptIn } = repo.json(['clean', landedRunId]);
    expect(lstatSync(join(keptIn, '-a\n*.local')).mode & 0o777).toBe(0o751);
    expect(lstatSync(join(keptIn, 'fifo.local')).isFIFO()).toBe(true);
    expect(readlinkSync(join(keptIn, 'link.local'))).toBe(join(external, '..'));
    expect([
      readFileSync(getLatin1Path(keptIn), 'utf8'),
      repo.read(join(keptIn, 'target.local')),
      repo.read(external),
    ]).toEqual(['latin1', 'only copy', 'external']);
  });

  it('uses a new destination after a restore', () => {
    const { repo, run } = createLandedRun(['.env'], { '.env': 'first' });
    const { keptIn } = repo.json(['clean', landedRunId]);
    repo.runExpectingSuccess(['restore', landedRunId]);
    run.write('.env', 'x'.repeat(1500));
    expect(repo.runExpectingSuccess(['clean', landedRunId])).toContain(
      `Moved .env (1.5 kB) from the worktree to ${keptIn}-2`,
    );
    expect(repo.read(join(keptIn, '.env'))).toBe('first');
  });

  it('moves files beside a worktree that is on another file system', () => {
    const { repo, run } = createLandedRun(['.env'], { '.env': 'secret' });
    // A rename across mount points fails with EXDEV, also on one device.
    const script = 'mount --bind "$0" "$0" && "$@"';
    const { stdout } = repo.run('unshare', [
      '-rm',
      'sh',
      '-c',
      script,
      join(run.path, '..'),
      process.execPath,
      cliFile,
      'clean',
      landedRunId,
    ]);
    expect([stdout, readdirSync(`${run.path}.kept`)]).toEqual([expect.stringContaining(`${run.path}.kept`), ['.env']]);
    expectRunRemoved(repo, run);
  });

  it('changes nothing if the branch is locked or the worktree cannot be renamed', () => {
    const { repo, run } = createLandedRun(['.env'], { '.env': 'secret' });
    const lock = repo.write(`.git/refs/heads/${landedRunBranch}.lock`, '');
    expect(repo.runExpectingJsonError(['clean', landedRunId]).code).toBe('git-failed');
    rmSync(lock);
    chmodSync(join(run.path, '..'), 0o555);
    const { stderr } = runUnprivileged(repo, ['clean', landedRunId]);
    chmodSync(join(run.path, '..'), 0o755);
    expect([stderr, run.read('.env')]).toEqual([expect.stringContaining('permission denied'), 'secret']);
    expect(repo.json(['list'])).toMatchObject([{ place: 'worktree', gate: 'closed' }]);
  });

  it('refuses the worktree of an archived run while an agent is running there', () => {
    const { repo, run } = createLandedRun([]);
    new FakeClaudeSession(run).start();
    run.runExpectingSuccess(['archive']);
    expect(repo.runExpectingJsonError(['clean', landedRunId]).code).toBe('worktree-in-use');
  });
});
