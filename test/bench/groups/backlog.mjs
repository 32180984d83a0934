// Times `task list` of Backlog.md, the closest comparable tool, with one task for each entry of a run.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { projectCacheDirectory } from '../../../scripts/support/project.mjs';
import { runInProjectRoot } from '../../../scripts/support/subprocess.mjs';
import { generateSteps } from '../inputs/binnacle.mjs';
import { createBenchHome, writeFileWithParents } from '../inputs/project.mjs';
import { timeProcess } from '../measure/processes.mjs';
import { sampleAgainstNode } from '../measure/sampling.mjs';
import { sizes } from '../targets.mjs';

const version = '1.52.0';
const prefix = join(projectCacheDirectory, `backlog-${version}`);
const script = join(prefix, 'node_modules', 'backlog.md', 'cli.js');
const singleSampleThresholdMs = 3000;

function formatTask({ session, action, time, topic, decisions }, status) {
  return `---
id: TASK-${session}
title: ${action}
status: ${status}
assignee: []
created_date: '${time.slice(0, 10)}'
labels: []
dependencies: []
---

## Description

The ${topic} must work. ${decisions.join(' ')}
`;
}

function createBacklog({ scratch, seed }, size) {
  const { home, env, execute } = createBenchHome(scratch);
  const repo = join(home, 'shop');
  execute('git', ['init', '--initial-branch=main', repo], home);
  execute(process.execPath, [script, 'init', 'shop', '--defaults', '--integration-mode', 'none'], repo);
  for (const step of generateSteps(seed, size)) {
    const name = `task-${step.session} - ${step.action.replaceAll(' ', '-')}.md`;
    writeFileWithParents(
      join(repo, 'backlog', 'tasks', name),
      formatTask(step, step.session < size ? 'Done' : 'To Do'),
    );
  }
  execute('git', ['add', '.'], repo);
  execute('git', ['commit', '--quiet', '--message', 'Add the tasks'], repo);
  // If stdout is a pipe, Backlog.md exits before it has flushed a long list.
  const outputFile = join(home, 'list.txt');
  return { program: process.execPath, args: [script, 'task', 'list', '--plain'], cwd: repo, env, outputFile };
}

export async function measureBacklog(bench) {
  const name = `Backlog.md ${version}, task list --plain`;
  if (!bench.wants(name)) return;
  const flags = ['--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', '--silent'];
  if (!existsSync(script) && !runInProjectRoot('npm', ['install', ...flags, `backlog.md@${version}`]))
    return bench.note('Backlog.md could not be installed, so nothing is compared with it.');

  for (const size of sizes) {
    const launch = createBacklog(bench, size);
    const timeOnce = async () => {
      const { ms, output } = await timeProcess(launch);
      const listedCount = output.match(/TASK-\d+/gi)?.length;
      if (listedCount !== size) throw new Error(`Expected Backlog.md to list ${size} tasks, got ${listedCount}.`);
      return ms;
    };
    await bench.record({ name, size }, async () => {
      const isSlow = (await timeOnce()) > singleSampleThresholdMs;
      if (isSlow) bench.note(`Backlog.md takes seconds on ${size.toLocaleString('en')} tasks, so that is one sample.`);
      return sampleAgainstNode({ runs: isSlow ? 1 : bench.runs, env: launch.env, timeOnce });
    });
  }
}
