// WALK_CHECKS sets the total number of checks, and WALK_SEED the first seed.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { loadRun } from '../../../../src/runs/load/load-run';
import { findLocation } from '../../../../src/runs/location';
import { getCommitsToLog } from '../../../../src/runs/reconcile/result';
import { recoverSession } from '../../../../src/workflow/entries/recover';
import { ReconcileOracle } from './oracle';
import { RandomWalkRepo } from './repo';

const checksPerRepo = 20;
const firstSeed = Number(process.env.WALK_SEED ?? 1);
const seeds = Array.from(
  { length: Number(process.env.WALK_CHECKS ?? 100) / checksPerRepo },
  (_, step) => firstSeed + step,
);

it.each(seeds)('reports no false negative or false positive on the random walk with seed %d', async (seed) => {
  const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 3000 });
  const repo = new RandomWalkRepo(() => numbers.pop()! / 1_000_000);
  const oracle = new ReconcileOracle(repo);
  const location = findLocation(repo.run.path);
  const operationNames = [
    ...Object.keys(repo.operations),
    'commit',
    'commit',
    'commit',
    'commit',
    'squash',
    'split',
    'fixup',
  ];
  const steps: string[] = [];

  for (let check = 0; check < checksPerRepo; check++) {
    for (let remainingCount = repo.pickRandom([1, 2, 3, 4]); remainingCount > 0;) {
      const name = repo.pickRandom(operationNames);
      if (name === 'gc') oracle.recordUncheckedCommits();
      if (repo.operations[name]() === false) continue;
      steps.push(name);
      remainingCount--;
    }
    const { git } = await loadRun(location, { required: true });
    steps.push('LOOK');
    expect(oracle.findMismatches(git), steps.join(', ')).toEqual([]);
    const shasToLog = getCommitsToLog(git).map(({ sha }) => sha);
    if (shasToLog.length > 0 && repo.pickRandom([true, true, false])) {
      oracle.log(shasToLog);
      steps.push('LOG');
      expect(oracle.findMismatches((await recoverSession(location, false)).git), steps.join(', ')).toEqual([]);
    }
  }
});
