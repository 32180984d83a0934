import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { cliFile, TestRepo } from '../../support/repo';

it('the code cache is written once, and is ignored when the bundle changes or the cache is corrupt', () => {
  const dist = TestRepo.createDirectory('dist');
  cpSync(dirname(cliFile), dist.path, { recursive: true, filter: (path) => !path.includes('.compiled') });
  const readHelp = () => dist.run(process.execPath, ['cli.js', '--help']).stdout;
  expect([readHelp(), readHelp()]).toEqual(Array(2).fill(expect.stringContaining('Read a run')));
  dist.run(process.execPath, ['cli.js', 'mistyped']);
  const [cached, ...others] = readdirSync(join(dist.path, '.compiled'));
  expect(others).toEqual([]);

  // The edit keeps the source length, which is the only property of the source that V8 checks.
  dist.write('commands.js', dist.read('commands.js').replace('Read a run', 'View a run'));
  expect(readHelp()).toContain('View a run');
  const cacheFile = join(dist.path, '.compiled', cached);
  dist.write(cacheFile, readFileSync(cacheFile).fill(0, 8192, 12288));
  expect(readHelp()).toContain('View a run');
});
