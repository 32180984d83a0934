import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { createPlanDraft, TestRepo } from './repo';

/** Shell script that commits the current session's subtask and closes the session. */
export const workScript = `n=$(binnacle status --json | sed -n 's/.*"currentSession": "\\(.*\\)".*/\\1/p')
code=$(echo ABCDEFGHIJ | cut -c$n)1
echo $n > $code.txt && git add $code.txt && git commit -qm "$code: work"
printf '**State:** Fine.\\n**Decisions:** Reason %s holds.\\n**Next:** Go on.' $n | binnacle close --session $n --draft - --all-done`;

/** Creates a run whose agent is a shell script. Attempt n runs `steps[n - 1]`; later attempts complete a session. */
export function createScriptedRun(sessionCount: number, ...steps: string[]) {
  const repo = TestRepo.create();
  const run = repo.open(createPlanDraft(sessionCount));
  const notes = repo.at('../agent');
  const cases = steps.map((step, index) => `${index + 1}) ${step}\n;;`).join('\n');
  const script = notes.write(
    'agent.sh',
    `here="${notes.path}"; echo >> "$here/starts"; start=$(wc -l < "$here/starts"); cat > "$here/prompt-$start"
work() {\n${workScript}\n}
case $start in\n${cases}\n*) work;; esac`,
  );
  const command = `sh "${script}"`;
  const drive = (...flags: string[]) => {
    const { status, stdout, stderr } = run.cli(['drive', '--json', '--agent-command', command, ...flags]);
    const result = JSON.parse(stdout);
    expect(status, stdout).toBe(result.stopped === 'review' ? 0 : 1);
    return {
      ...result,
      stderr,
      outcomes: result.sessions?.map(({ kind, session, outcome }) => `${kind} ${session} ${outcome}`),
    };
  };
  const prompt = (start: number) => notes.read(`prompt-${start}`);
  const waitForMarker = (name: string) =>
    expect.poll(() => existsSync(`${notes.path}/${name}`), { timeout: 30_000 }).toBe(true);
  return { repo, run, notes, command, drive, prompt, until: waitForMarker };
}

/** A step that hangs, with one child that leaves the process group and one that ignores SIGTERM. */
export const hangingScript = `setsid sleep 600 & (trap '' TERM; sleep 600) & touch "$here/hanging"; wait`;

/** Returns the pids of the processes that a drive started in `path`. Linux only, since it reads /proc. */
export function findAgentPids({ path }: TestRepo) {
  const readFileOrEmpty = (file: string) => {
    try {
      return readFileSync(file, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter(
    (pid) =>
      /BINNACLE_SESSION=/.test(readFileOrEmpty(`/proc/${pid}/environ`)) &&
      readFileOrEmpty(`/proc/${pid}/environ`).includes(`PWD=${path}\0`),
  );
}
