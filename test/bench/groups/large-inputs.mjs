// Benchmarks inputs that are large in a dimension other than entry count.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createBenchProject } from '../inputs/project.mjs';
import { lastPrompt, writeTranscript } from '../inputs/transcript.mjs';
import { lastNote, writeWorklog } from '../inputs/worklog.mjs';
import { measureCases } from '../measure/cases.mjs';
import { defaultMaxSampleCount } from '../measure/sampling.mjs';
import {
  firstCallAfterRebaseTarget,
  longTranscriptCompactionTarget,
  longWorklogNoteTarget,
  manyWorktreesListTarget,
  manyWorktreesOverviewTarget,
  perTurnHookTarget,
  statusTargets,
} from '../targets.mjs';
import { createSessionFileCheck } from './hooks.mjs';
import { createCommandLaunch, installPlugin } from './launches.mjs';
import { createStatusCheck } from './operations.mjs';

const createCommandCase = (project, args, expect, target) => ({
  name: args[0],
  launch: createCommandLaunch(project, args),
  expect,
  target,
});

function createStatusCases(project, target, expect = project.currentStep.action) {
  return [
    createCommandCase(project, ['status'], project.task, target),
    createCommandCase(project, ['resume'], expect, target),
    { name: 'SessionStart', launch: installPlugin(project).hookLaunch('SessionStart'), expect, target },
  ];
}

function createManyWorktreesCases(project) {
  const given = () => project.binnacle(['list']);
  const list = { ...createCommandCase(project, ['list'], project.runs.at(-1).task, manyWorktreesListTarget), given };
  const overview = {
    name: 'SessionStart, in the main checkout',
    launch: installPlugin(project).hookLaunch('SessionStart', { source: 'startup', cwd: project.repo }),
    expect: /gate continue[^]*and \d+ more/,
    given,
    target: manyWorktreesOverviewTarget,
  };
  return [...createStatusCases(project), list, overview, createCommandCase(project, ['search', 'order'], 'order')];
}

/** Each sample removes a worktree, so each uses a different run. */
function createLandedCases(project) {
  const { repo, runs, git, binnacle } = project;
  const remainingRuns = runs.slice(1);
  const launch = { ...createCommandLaunch(project, []), cwd: repo };
  const each = () => {
    const { branch, file, textWith } = remainingRuns.pop();
    writeFileSync(file, textWith(0));
    binnacle(['finish', '--run', branch]);
    git('-C', repo, 'merge', '--quiet', '--no-edit', '--strategy-option=theirs', branch);
    launch.args = createCommandLaunch(project, ['clean', branch]).args;
  };
  return [{ name: 'clean', launch, each, expect: 'Archived run' }];
}

function createManyFilesCases(project) {
  // Git rereads every file that is no older than its index, until something writes the index again.
  project.git('status');
  const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch'];
  const launch = { program: 'git', args, cwd: project.worktree, env: project.env };
  return [...createStatusCases(project), { name: 'git status alone', launch, expect: project.branch }];
}

function createLongWorklogCases(project, { seed }) {
  writeWorklog(project, seed, 5e6);
  return [
    ...createStatusCases(project, { ratio: statusTargets[10].ratio }, lastNote),
    createCommandCase(project, ['search', 'cents'], 'cents'),
    createCommandCase(project, ['note', 'Floats drift.'], '.md', longWorklogNoteTarget),
  ];
}

function createLongTranscriptCases(project, { seed }) {
  const { hookLaunch } = installPlugin(project);
  const transcript_path = join(project.home, 'transcript.jsonl');
  const createTranscriptWriter = (promptEvery) => () =>
    writeTranscript(transcript_path, seed, { bytes: 200e6, promptEvery });
  const compaction = {
    launch: hookLaunch('PreCompact', { transcript_path }),
    expect: createSessionFileCheck(project, lastPrompt),
    target: longTranscriptCompactionTarget,
  };
  return [
    { name: 'PreCompact', given: createTranscriptWriter(10), ...compaction },
    { name: 'PreCompact, its only prompt at the start', given: createTranscriptWriter(Infinity), ...compaction },
    {
      name: 'Stop',
      given: createTranscriptWriter(10),
      launch: hookLaunch('Stop', { transcript_path, context_window: { context_window_size: 200_000 } }),
      expect: createSessionFileCheck(project, /"used":\s*\d+/),
      target: perTurnHookTarget,
    },
  ];
}

function createRebasedCases(project) {
  const { repo, git, binnacle, entries, currentStep } = project;
  writeFileSync(join(repo, 'NEWS.md'), 'The base moved on.\n');
  git('-C', repo, 'add', 'NEWS.md');
  git('-C', repo, 'commit', '--message', 'Move the base on');
  git('rebase', 'main');
  const status = createCommandCase(project, ['status', '--json'], createStatusCheck(project, { rewritten: entries }));
  const calls = [status, createCommandCase(project, ['resume'], currentStep.action)];
  const laterCallOptions = { given: () => binnacle(['status']), target: { ratio: statusTargets[1000].ratio } };
  return calls.flatMap((call) => [
    { ...call, name: `${call.name}, first call`, writes: true, target: firstCallAfterRebaseTarget },
    { ...call, name: `${call.name}, later calls`, ...laterCallOptions },
  ]);
}

const extremes = [
  ['50 worktrees', { entries: 10, worktrees: 50 }, createManyWorktreesCases],
  ['Landed runs', { entries: 10, worktrees: defaultMaxSampleCount + 1 }, createLandedCases],
  ['50,000 files', { entries: 10, files: 50_000 }, createManyFilesCases],
  ['5 MB worklog', { entries: 10 }, createLongWorklogCases],
  ['200 MB transcript', { entries: 10 }, createLongTranscriptCases],
  ['200 commits rebased', { entries: 200 }, createRebasedCases],
];

export async function measureExtremes(bench) {
  // These inputs are slow to generate, so --only matches the input's name, not the names of its cases.
  for (const [input, projectOptions, createCases] of extremes.filter(([input]) => bench.wants(input))) {
    const project = createBenchProject(bench, projectOptions);
    const cases = createCases(project, bench).map((benchCase) => ({
      ...benchCase,
      name: `${input}: ${benchCase.name}`,
    }));
    await measureCases({ ...bench, wants: () => true }, project, cases);
    rmSync(project.home, { recursive: true });
  }
}
