import { describe, expect, it } from 'vitest';
import { createPlanDraft, TestRepo } from '../../support/repo';

const buildLines = (changes: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, index) => `${changes[index] ?? `line ${index}`}\n`).join('');

/** Creates a run with three commits in two entries. If `writer` is 'hand', no Binnacle command has read it yet. */
function createRun(writer: string, repo = TestRepo.create()) {
  repo.commit('Shared', 'shared.txt', buildLines());
  const base = repo.git('rev-parse', 'HEAD');
  if (writer === 'hand') repo.git('worktree', 'add', '-b', 'feat/x', '../x');
  const run = writer === 'hand' ? repo.at('../x') : repo.open(createPlanDraft(4), '--branch', 'feat/x');
  const shas = [run.commit('One', 'shared.txt', buildLines({ 5: 'ours' }))];
  if (writer !== 'hand') run.close(1);
  shas.push(run.commit('Two'), run.commit('Three'));
  if (writer !== 'hand') run.close(2);
  else {
    const [one, two, three] = shas.map((sha) => sha.slice(0, 7));
    repo.write('.git/info/exclude', '.claude/binnacle.md\n');
    run.write(
      run.file,
      `---\ntask: X\nbase_branch: main\nbase_sha: ${base}\nstatus: in-progress\ncurrent_session: 3 of 4\n---\n## Entradas\n\n` +
        `## [S2] 2027-01-02\n**Hecho:**\n- B1: moved to ed25519, 1000000 rows — ${two}, ${three}\n**Referencias:** ${base.slice(0, 7)}, deadbee1\n\n` +
        `## [S1] 2027-01-01\n**Hecho:**\n- A1: first — ${one}\n`,
    );
  }
  return { repo, run, shas };
}

function pruneObjects(repo: TestRepo, run: TestRepo) {
  run.git('update-ref', '-d', 'ORIG_HEAD');
  repo.git('reflog', 'expire', '--expire=now', '--all');
  repo.git('gc', '--prune=now', '--quiet');
}

function summarizeGitStatus(run: TestRepo) {
  const { gate, git } = run.status();
  expect(run.status().git, 'the remembered answer').toEqual(git);
  return {
    gate,
    state: git.state,
    unlogged: git.unlogged.map(({ subject }) => subject),
    missing: git.missing.length,
    changed: git.rewritten.map(({ changed }) => changed).sort(),
  };
}
const cleanSummary = { gate: 'continue', state: 'ok', unlogged: [], missing: 0, changed: [] };
const noneChanged = [false, false, false];

function rebaseWithConflict(repo: TestRepo, run: TestRepo) {
  repo.commit('Theirs', 'shared.txt', buildLines({ 5: 'theirs' }));
  expect(run.run('git', ['rebase', 'main']).status).toBe(1);
  return () => {
    run.write('shared.txt', buildLines({ 5: 'both' }));
    run.git('add', 'shared.txt');
    run.git('rebase', '--continue');
  };
}

describe.each(['binnacle', 'hand'])('entries written by %s', (writer) => {
  it('give gate continue, and gate recover after an unlogged commit', () => {
    const { run } = createRun(writer);
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
    run.commit('Crash');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, gate: 'recover', unlogged: ['Crash'] });
  });

  it('give the count of uncommitted changes', () => {
    const { run } = createRun(writer);
    run.write('new file.txt', 'x');
    run.write('shared.txt', 'x');
    expect(run.status()).toMatchObject({ gate: 'continue', git: { dirty: 2 } });
  });

  it('match their commits after a clean rebase and gc, and a new commit is unlogged', () => {
    const { repo, run, shas } = createRun(writer);
    repo.commit('Nearby', 'shared.txt', buildLines({ 3: 'context moved' }));
    run.git('rebase', 'main');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: noneChanged });
    expect(run.status().git.rewritten).toContainEqual({
      from: shas[2],
      to: run.git('rev-parse', 'HEAD'),
      changed: false,
    });
    repo.commit('Again');
    run.git('rebase', 'main');
    pruneObjects(repo, run);
    run.commit('New');
    expect(summarizeGitStatus(run)).toEqual({
      ...cleanSummary,
      gate: 'recover',
      unlogged: ['New'],
      changed: noneChanged,
    });
  });

  it('report no missing or unlogged commit when gc runs directly after a rebase', () => {
    const { repo, run, shas } = createRun(writer);
    rebaseWithConflict(repo, run)();
    pruneObjects(repo, run);
    expect(run.run('git', ['cat-file', '-e', shas[0]]).status).toBe(1);
    // Manual entries have no stored fingerprints. After gc only commit order remains, which is insufficient to match.
    expect(summarizeGitStatus(run)).toEqual(
      writer === 'hand' ? { ...cleanSummary, state: 'unknown' } : { ...cleanSummary, changed: [false, false, true] },
    );
    run.commit('New');
    expect(summarizeGitStatus(run).unlogged).toEqual(['New']);
  });

  it('give gate blocked during a rebase, and mark the commit that a conflict changed', () => {
    const { repo, run } = createRun(writer);
    const resolveConflict = rebaseWithConflict(repo, run);
    expect(run.status()).toMatchObject({ gate: 'blocked', branch: 'feat/x', git: { state: 'busy', missing: [] } });
    expect(run.runExpectingError(['recover'])).toContain('rebase is in progress');
    expect(run.runExpectingError(['close', '--session', '3', '--draft', '-'], '**State:** x')).toContain(
      'rebase is in progress',
    );
    resolveConflict();
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: [false, false, true] });
  });

  it('report no unlogged commit after the base is merged in', () => {
    const { repo, run } = createRun(writer);
    repo.commit('On main');
    run.git('merge', 'main');
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
  });

  it.each(['main', 'trunk'])(
    'report no unlogged commit when the local base is stale and its upstream is %s',
    (upstream) => {
      const { repo, run } = createRun(writer);
      repo.git('clone', '.', '../origin');
      const origin = repo.at('../origin');
      origin.git('checkout', '-B', upstream);
      origin.commit('Upstream');
      repo.git('remote', 'add', 'origin', origin.path);
      repo.git('fetch', 'origin');
      if (upstream !== 'main') repo.git('branch', '-u', `origin/${upstream}`, 'main');
      run.git('rebase', `origin/${upstream}`);
      expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: noneChanged });
    },
  );

  it('match a reworded commit as unchanged, and an amended one as changed', () => {
    const { run } = createRun(writer);
    run.git('commit', '--amend', '-m', 'Reworded');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: [false] });
    run.write('Three.txt', 'amended');
    run.git('commit', '--amend', '-a', '--no-edit');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: [true] });
  });

  it('match a commit whose content and subject were amended, after a rebase', () => {
    const { repo, run } = createRun(writer);
    run.write('Three.txt', 'amended');
    run.git('commit', '--amend', '-a', '-m', 'Reworded');
    repo.commit('On main');
    run.git('rebase', 'main');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: [false, false, true] });
  });

  it('match a squash by its combined diff', () => {
    const { repo, run } = createRun(writer);
    run.git('reset', '--soft', 'main');
    run.git('commit', '-m', 'All of it');
    if (writer !== 'hand') pruneObjects(repo, run);
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: noneChanged });
    rebaseWithConflict(repo, run)();
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: [true, true, true] });
  });

  it('match a fixup into a non-adjacent commit', () => {
    const { run, shas } = createRun(writer);
    run.git('reset', '--hard', shas[0]);
    run.git('cherry-pick', '-n', shas[2]);
    run.git('commit', '--amend', '--no-edit');
    run.git('cherry-pick', shas[1]);
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: noneChanged });
  });

  it('report a commit dropped by reset as missing, and do not match a new commit to it', () => {
    const { run, shas } = createRun(writer);
    run.git('reset', '--hard', 'HEAD~');
    expect(run.status().git.missing).toEqual([{ sha: shas[2], subject: 'Three', entry: 'S2' }]);
    run.commit('Instead');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, gate: 'recover', unlogged: ['Instead'], missing: 1 });
    run.cli(['check', '--accept']);
    expect(summarizeGitStatus(run).missing).toBe(0);
  });

  it('report no discrepancy after the branch is merged into the base', () => {
    const { repo, run } = createRun(writer);
    repo.git('merge', '--no-ff', 'feat/x');
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
    run.git('merge', 'main');
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
  });

  it('match their commits after a squash merge and a reset onto the base', () => {
    const { repo, run } = createRun(writer);
    repo.git('merge', '--squash', 'feat/x');
    repo.git('commit', '-m', 'Landed');
    run.git('reset', '--hard', 'main');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: noneChanged });
  });

  it('report no discrepancy on a detached HEAD, and state unknown on an older commit', () => {
    const { run } = createRun(writer);
    run.git('checkout', '--detach');
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
    run.git('checkout', 'HEAD~2');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, state: 'unknown' });
  });

  it('give state unknown in a shallow clone', () => {
    const { repo, run } = createRun(writer);
    repo.git('clone', '--depth=1', '--branch=feat/x', `file://${repo.path}`, '../shallow');
    const shallow = repo.at('../shallow');
    shallow.write(shallow.file, run.read());
    expect(summarizeGitStatus(shallow)).toEqual({ ...cleanSummary, state: 'unknown' });
  });

  it('give state unknown when the base branch is deleted, and still report a new commit as unlogged', () => {
    const { repo, run } = createRun(writer);
    repo.commit('On main');
    run.git('merge', 'main');
    repo.git('branch', '-m', 'main', 'gone');
    expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, state: 'unknown' });
    run.commit('New');
    expect(summarizeGitStatus(run).unlogged).toEqual(['New']);
  });
});

it('reports no discrepancy after each of six closed sessions', () => {
  const run = TestRepo.create().open(createPlanDraft(7));
  for (let session = 1; session <= 6; session++) {
    run.commit(`Work ${session}`);
    run.close(session);
    expect(summarizeGitStatus(run)).toEqual(cleanSummary);
  }
});

it('matches commits after an autosquash of non-adjacent fixups, and a squash that omits a reverted commit', () => {
  const run = TestRepo.create().open();
  run.commit('One', 'one.txt', '1\n');
  run.commit('fixup! One', 'one.txt', '2\n');
  run.commit('Two');
  run.commit('fixup! Two', 'Two.txt', 'x\n');
  run.commit('fixup! One', 'one.txt', '3\n');
  run.commit('Three');
  run.git('revert', 'HEAD');
  run.close(1);
  run.git('rebase', '--interactive', '--autosquash', 'main');
  expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: Array(7).fill(false) });
  run.git('reset', '--hard', 'HEAD~2');
  run.git('reset', '--soft', 'main');
  run.git('commit', '-m', 'All');
  expect(summarizeGitStatus(run)).toEqual({ ...cleanSummary, changed: Array(7).fill(false) });
});

it('does not report merged trunk commits as unlogged in a run that is stacked on another branch', () => {
  const repo = TestRepo.create();
  repo.git('branch', 'parent');
  const run = repo.open(createPlanDraft(2), '--base', 'parent');
  run.commit('Work');
  run.close(1);
  repo.commit('Someone else’s');
  run.git('merge', 'main');
  expect(summarizeGitStatus(run)).toEqual(cleanSummary);
});

it('reconciles and closes a run in a worktree of a bare repo', () => {
  const origin = TestRepo.create();
  origin.git('clone', '--bare', '.', '../bare.git');
  const run = origin.at('../bare.git').open();
  run.commit('Work');
  expect(summarizeGitStatus(run).unlogged).toEqual(['Work']);
  expect(run.close(1)).toMatchObject({ gate: 'continue', problems: [] });
  expect(origin.at('../bare.git').json(['list'])).toMatchObject([{ place: 'worktree' }]);
});

it('gives the same result with non-default git config, GIT_DIR and locale', () => {
  const { repo, run } = createRun('binnacle');
  const settings = {
    'color.ui': 'always',
    'log.showSignature': 'true',
    'format.pretty': 'oneline',
    'diff.noprefix': 'true',
    'diff.context': '9',
    'status.showUntrackedFiles': 'no',
    'core.abbrev': '4',
    'log.decorate': 'full',
  };
  for (const [key, value] of Object.entries(settings)) repo.git('config', key, value);
  repo.commit('Nearby');
  run.git('rebase', 'main');
  run.commit('Añadido');
  const env = { GIT_DIR: `${TestRepo.create().path}/.git`, GIT_WORK_TREE: '/', LANGUAGE: 'de', LC_ALL: 'de_DE.UTF-8' };
  expect(summarizeGitStatus(new TestRepo(run.path, env))).toEqual({
    ...cleanSummary,
    gate: 'recover',
    unlogged: ['Añadido'],
    changed: noneChanged,
  });
  expect(run.json(['recover']).git.unlogged).toEqual([]);
});

it('why finds the entry of a line in an active run, after a rebase, and after archive and a squash merge', () => {
  const repo = TestRepo.create();
  const run = repo.open();
  run.commit('A1: create it', 'a.txt', 'first\n');
  run.close(1, '**State:** x\n**Decisions:**\n- Because.\n**Next:** y');
  run.commit('B1: retry', 'a.txt', 'first\nsecond\n');
  expect(run.runExpectingSuccess(['why', 'a.txt:2'])).toContain('No entry logs');
  run.close(2);
  repo.commit('On main');
  run.git('rebase', 'main');
  const reasons = [{ entry: 'S1', subtasks: [{ code: 'A1' }], decisions: ['Because.'] }];
  expect(run.json(['why', 'a.txt:1']).reasons).toMatchObject(reasons);
  run.runExpectingSuccess(['archive']);
  repo.git('merge', '--squash', 'feat/extract-the-client');
  repo.git('commit', '-m', 'Landed');
  expect(repo.json(['why', 'a.txt:1']).reasons).toMatchObject([{ ...reasons[0], place: 'archived' }]);
  expect(repo.json(['why', 'a.txt:2']).reasons).toMatchObject([{ entry: 'S2' }]);
  expect(repo.runExpectingError(['why', 'a.txt:9'])).toContain('2 lines');
});
