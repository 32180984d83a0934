import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createPlanDraft, TestRepo } from './repo';

/** Creates a bare remote, two clones with separate home directories and git identities, and a run in `laptop`. */
export function createMachines(planText = '# The design\n') {
  const seed = TestRepo.create();
  const bare = seed.at('../remote.git');
  seed.git('clone', '--bare', '.', bare.path);
  const machine = (name: string, url = bare.path) => {
    const home = join(seed.path, '..', `${name} é`);
    mkdirSync(home);
    const homeDirectory = new TestRepo(home, { HOME: home, CLAUDE_CONFIG_DIR: join(home, '.claude') });
    homeDirectory.write('.gitconfig', `[user]\nname = ${name}\nemail = ${name}@example.com\n`);
    homeDirectory.git('clone', '--no-local', url, `${name}-app`);
    return homeDirectory.at(`${name}-app`);
  };
  const [laptop, desktop] = [machine('laptop'), machine('desktop')];
  const run = laptop.open(createPlanDraft(3), '--task', 'Client', '--plan', laptop.write('../plan.md', planText));
  const remoteRefs = () => bare.git('for-each-ref');
  return { bare, machine, laptop, desktop, run, remoteRefs };
}

/** Commits the subtask of `session`, and closes the session with a decision that contains `reason`. */
export function commitAndCloseSession(run: TestRepo, session: number, reason: string) {
  const code = `${'ABC'[session - 1]}1`;
  run.commit(`${code}: work`, `${code}.txt`, `The line of ${code}, for ${reason}.\n`);
  run.close(session, `**State:** Fine.\n**Decisions:** Use ${reason} — it fits.\n**Next:** Go on.`);
}

export function pullIntoWorktree(clone: TestRepo, ...flags: string[]) {
  return clone.at(clone.json(['pull', 'feat-client', ...flags]).worktree);
}
