import { chmodSync, cpSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cliFile, writeFileWithParents } from '../inputs/project.mjs';
import { measureCases } from '../measure/cases.mjs';
import { sizes } from '../targets.mjs';
import { createCommandLaunch } from './launches.mjs';
import { createOperationCases } from './operations.mjs';

/** Baselines for `status`: the same command without the V8 code cache, and a minimal script that runs git. */
function createBaselineCases(project) {
  const { home, task, branch } = project;
  const dist = join(home, 'uncompiled');
  const status = createCommandLaunch(project, ['status']);
  return [
    {
      name: 'status, with no compiled code kept',
      launch: { ...status, args: [join(dist, 'cli.js'), 'status'] },
      given() {
        cpSync(dirname(cliFile), dist, { recursive: true, filter: (path) => !path.includes('.compiled') });
        // A regular file at the cache directory's path prevents cache writes.
        writeFileSync(join(dist, '.compiled'), '');
      },
      expect: task,
    },
    {
      name: 'a Node script that only runs git status',
      launch: {
        ...status,
        args: ['-e', `child_process.execFile('git', ['status', '-sb'], (_, text) => fs.writeSync(1, text))`],
      },
      expect: branch,
    },
  ];
}

function createStartCase(project) {
  const agent = join(project.home, 'bin', 'codex');
  const env = { ...project.env, PATH: [dirname(agent), project.env.PATH].join(delimiter) };
  return {
    name: 'start, of an agent that exits at once',
    launch: createCommandLaunch({ ...project, env }, ['start', '--agent', 'codex']),
    given: () => (writeFileWithParents(agent, '#!/bin/sh\necho Opened\n'), chmodSync(agent, 0o755)),
    expect: 'Opened',
  };
}

export async function measureCommands(bench) {
  for (const size of sizes) {
    const project = bench.projectOf(size);
    const cases = createOperationCases(project).map((operation) => ({
      ...operation,
      launch: createCommandLaunch(project, operation.args, operation.input),
    }));
    await measureCases(bench, project, [...cases, createStartCase(project), ...createBaselineCases(project)], size);
  }
}
