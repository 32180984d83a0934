// A run's repo, and random git operations on it. Every added line is unique: "work 7", and after an edit
// "work 7.9". Commit dates use the system clock, so that many commits have the same timestamp.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { createPlanDraft, TestRepo } from '../../../support/repo';

export class RandomWalkRepo {
  readonly main = TestRepo.create();
  readonly run: TestRepo;
  readonly baseSha: string;
  readonly sideCommits = new Set<string>();
  private lastId = 0;

  constructor(private readonly random: () => number) {
    this.main.commit('Slots', 'shared.txt', Array.from({ length: 40 }, (_, slot) => `slot ${slot}\n.\n.\n`).join(''));
    this.baseSha = this.main.git('rev-parse', 'HEAD');
    this.run = this.main.open(createPlanDraft(2), '--branch', 'work');
  }

  pickRandom<T>(items: readonly T[]) {
    return items[Math.floor(this.random() * items.length)];
  }

  /** Runs git with `args` in `checkout`. On an error or a conflict, aborts the operation and returns false. */
  private tryGit(args: string[], env = {}, checkout = this.run) {
    if (checkout.run('git', args, { env: { GIT_EDITOR: 'true', ...env } }).status === 0) return true;
    for (const operation of ['rebase', 'merge', 'cherry-pick', 'revert']) checkout.run('git', [operation, '--abort']);
    checkout.git('reset', '--hard');
    return false;
  }

  /** The commits that can be rewritten, newest first: those above the last merge that the base lacks. */
  private listRewritableCommits() {
    const lines = this.run.git('rev-list', '--first-parent', '--parents', 'main..HEAD').split('\n').filter(Boolean);
    const merge = lines.findIndex((line) => line.split(' ').length > 2);
    return lines.slice(0, merge === -1 ? undefined : merge).map((line) => line.split(' ')[0]);
  }

  private addWork() {
    for (let count = this.pickRandom([1, 1, 2, 3]); count > 0; count--) {
      const line = `work ${++this.lastId}\n`;
      const slot = `slot ${Math.floor(this.random() * 40)}\n`;
      if (this.random() < 0.4) this.run.write('shared.txt', this.run.read('shared.txt').replace(slot, slot + line));
      else this.run.write(`file-${this.lastId}.txt`, line);
    }
    this.run.git('add', '--all');
  }

  private createSubject() {
    return this.random() < 0.2 ? 'wip' : `Subject ${++this.lastId}`;
  }

  private rebaseWithTodo(edit: (steps: string[]) => string[]) {
    const commits = this.listRewritableCommits().slice(0, 5).reverse();
    if (commits.length < 2) return false;
    const todo = this.main.write('../todo', `${edit(commits.map((sha) => `pick ${sha}`)).join('\n')}\n`);
    return this.tryGit(['rebase', '--interactive', `${commits[0]}~`], { GIT_SEQUENCE_EDITOR: `cp "${todo}"` });
  }

  private commitOnBase() {
    this.main.write(`base-${++this.lastId}.txt`, `base ${this.lastId}\n`);
    if (this.random() < 0.3) appendFileSync(join(this.main.path, 'shared.txt'), `base ${this.lastId}\n`);
    this.main.git('add', '--all');
    return this.main.git('commit', '-m', `Base ${this.lastId}`);
  }

  private commitOnSideBranch() {
    const side = this.main.at('../side');
    if (!existsSync(side.path)) this.main.git('worktree', 'add', '--detach', side.path);
    side.git('checkout', '--detach', 'main');
    const sha = side.commit(`Side ${++this.lastId}`, `file-${this.lastId}.txt`, `work ${this.lastId}\n`);
    this.sideCommits.add(sha);
    return sha;
  }

  /** Each returns false if it did not apply. */
  readonly operations: Record<string, () => unknown> = {
    commit: () => [this.addWork(), this.run.git('commit', '-m', this.createSubject())],
    edit: () => {
      const matches = this.run.run('git', ['grep', '^work ']).stdout.split('\n').filter(Boolean);
      if (matches.length === 0) return false;
      const [file, line] = this.pickRandom(matches).split(':');
      this.run.write(file, this.run.read(file).replace(`${line}\n`, `${line}.${++this.lastId}\n`));
      return this.run.git('commit', '--all', '-m', this.createSubject());
    },
    amend: () =>
      this.listRewritableCommits().length > 0 && [
        this.addWork(),
        this.tryGit(['commit', '--amend', ...this.pickRandom([['--no-edit'], ['-m', this.createSubject()]])]),
      ],
    reword: () =>
      this.listRewritableCommits().length > 0 && this.tryGit(['commit', '--amend', '-m', this.createSubject()]),
    rebase: () => [this.commitOnBase(), this.tryGit(['rebase', 'main'])][1],
    reorder: () =>
      this.rebaseWithTodo((steps) =>
        steps
          .map((step) => ({ step, at: this.random() }))
          .sort((a, b) => a.at - b.at)
          .map(({ step }) => step),
      ),
    drop: () => this.rebaseWithTodo((steps) => steps.toSpliced(steps.indexOf(this.pickRandom(steps)), 1)),
    fixup: () =>
      this.rebaseWithTodo((steps) => {
        const moved = this.pickRandom(steps.slice(1));
        const others = steps.filter((step) => step !== moved);
        return others.toSpliced(
          1 + Math.floor(this.random() * steps.indexOf(moved)),
          0,
          moved.replace('pick', 'fixup'),
        );
      }),
    squash: () => {
      const commits = this.listRewritableCommits();
      if (commits.length < 2) return false;
      this.run.git('reset', '--soft', `${this.pickRandom(commits.slice(1))}~`);
      return [this.tryGit(['commit', '-m', this.createSubject()])];
    },
    split: () => {
      const files =
        this.listRewritableCommits().length > 0
          ? this.run.git('diff', '--name-only', '--no-renames', 'HEAD~').split('\n')
          : [];
      if (files.length < 2) return false;
      this.run.git('reset', 'HEAD~');
      return files.map((file) => [this.run.git('add', '--', file), this.run.git('commit', '-m', this.createSubject())]);
    },
    'cherry-pick': () => this.tryGit(['cherry-pick', this.commitOnSideBranch()]),
    revert: () =>
      this.listRewritableCommits().length > 0 &&
      this.tryGit(['revert', '--no-edit', this.pickRandom(this.listRewritableCommits())]),
    'merge the base': () => [this.commitOnBase(), this.tryGit(['merge', '--no-edit', 'main'])][1],
    'merge a side branch': () => this.tryGit(['merge', '--no-edit', '--no-ff', this.commitOnSideBranch()]),
    gc: () => [
      this.run.git('update-ref', '-d', 'ORIG_HEAD'),
      this.main.git('reflog', 'expire', '--expire=now', '--all'),
      this.main.git('gc', '--prune=now', '--quiet'),
    ],
    land: () => this.tryGit(['merge', '--no-edit', this.pickRandom(['--ff', '--no-ff']), 'work'], {}, this.main),
    'land as a squash': () =>
      this.tryGit(['merge', '--squash', 'work'], {}, this.main) &&
      this.tryGit(['commit', '-m', 'Landed'], {}, this.main) &&
      this.run.git('reset', '--hard', 'main'),
  };
}
