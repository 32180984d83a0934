import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  createLandedRun,
  expectRunRemoved,
  landedRunBranch,
  landedRunId,
  listRelativeFiles,
} from '../support/landed-run';
import { removeLocks } from '../support/locks';
import { cliFile } from '../support/repo';

describe.skipIf(process.platform !== 'linux')('an interrupted clean', () => {
  it.each(['active', 'archived'])('completes when repeated after a kill at any step, for an %s run', (state) => {
    const { repo, run } = createLandedRun(['.env', 'node_modules/'], { '.env': 'secret', 'node_modules/a': 'x' });
    if (state === 'archived') run.runExpectingSuccess(['archive']);
    repo.runExpectingSuccess(['list']);
    const restoreSnapshot = repo.save();
    let step = 1;
    for (; repo.withInterrupt('SIGKILL', step).cli(['clean', landedRunId]).stderr.includes('interrupted'); step++) {
      removeLocks(repo);
      expect(listRelativeFiles(repo, repo.json(['clean', landedRunId]).keptIn), `step ${step}`).toEqual(['.env']);
      expectRunRemoved(repo, run);
      restoreSnapshot();
    }
    expect(step).toBeGreaterThan(3);
  });

  it.each(['prepared', 'committed'])(
    'reports the moved files after Ctrl+C while the branch deletion is %s',
    (phase) => {
      const { repo, run } = createLandedRun(['.env'], { '.env': 'secret' });
      const script = `#!/bin/sh\n[ "$1" = ${phase} ] && rm "$0" && kill -INT 0\nexit 0\n`;
      chmodSync(repo.write('.git/hooks/reference-transaction', script), 0o755);
      expect(repo.run('setsid', ['--wait', process.execPath, cliFile, 'clean', landedRunId]).status).not.toBe(0);
      removeLocks(repo);
      expect(repo.json(['clean', landedRunId])).toMatchObject({
        branch: landedRunBranch,
        head: repo.git('rev-parse', 'HEAD'),
        kept: [{ path: '.env' }],
      });
      expectRunRemoved(repo, run);
    },
  );

  it('is completed by restore, and keeps a tracked file that was edited after the rename', () => {
    const { repo, run } = createLandedRun([]);
    repo.runExpectingSuccess(['list']);
    const destination = join(repo.path, '.git/binnacle/runs', landedRunId, 'local/ignored-files');
    for (let step = 1; existsSync(run.path); step++) {
      repo.withInterrupt('SIGKILL', step).cli(['clean', landedRunId]);
      removeLocks(repo);
    }
    repo.write(join(destination, 'app/package.json'), 'edited');
    expect(repo.runExpectingSuccess(['restore', landedRunId])).toContain(destination);
    expect([listRelativeFiles(repo, destination), run.status().gate]).toEqual([['app/package.json'], 'closed']);
  });
});
