import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { runInProcess } from './in-process';

export const cliFile = resolve(import.meta.dirname, '../../dist/cli.js');

/** Commands that need a separate process, because they use their pid, signals or standard streams. */
const processCommands = new Set(['hook', 'mcp', 'start', 'drive']);

export const twoSessionPlan = `- [ ] Session 1 — A: the client
- [ ] Session 2 — B: retries

A: Client
  A1: create it
  A2: test it
B: Retries
  B1: add backoff
`;

export function createPlanDraft(sessionCount: number) {
  const codes = [...'ABCDEFGHIJ'].slice(0, sessionCount);
  return [
    ...codes.map((code, index) => `- [ ] Session ${index + 1} — ${code}: part ${code}`),
    ...codes.map((code) => `${code}: Part ${code}\n  ${code}1: do ${code}`),
  ].join('\n');
}

export function readSample(name: string) {
  return readFileSync(resolve(import.meta.dirname, '../samples', name), 'utf8');
}

type Options = { input?: string | Buffer; env?: Record<string, string | undefined> };

/** A directory in which tests run real git and the built command line. */
export class TestRepo {
  constructor(
    readonly path: string,
    readonly env: Record<string, string> = {},
    readonly program = cliFile,
  ) {}

  /** Creates the empty directory `name`, with a sibling path as its CLAUDE_CONFIG_DIR. */
  static createDirectory(name = 'app') {
    const parent = mkdtempSync(join(homedir(), 'case-'));
    mkdirSync(join(parent, name), { recursive: true });
    return new TestRepo(join(parent, name), { CLAUDE_CONFIG_DIR: join(parent, 'claude') });
  }

  static create(name?: string) {
    const repo = TestRepo.createDirectory(name);
    repo.git('init');
    repo.commit('First commit');
    return repo;
  }

  get claude() {
    return this.env.CLAUDE_CONFIG_DIR;
  }

  get file() {
    return join(this.path, '.claude', 'binnacle.md');
  }

  at(path: string) {
    return new TestRepo(resolve(this.path, path), this.env, this.program);
  }

  /** Returns this directory, with commands receiving `signal` before the rename `trigger`. See interrupt.cjs. */
  withInterrupt(signal: string, trigger: string | number) {
    const preload = `--require ${JSON.stringify(resolve(import.meta.dirname, 'interrupt.cjs'))}`;
    return new TestRepo(this.path, { ...this.env, NODE_OPTIONS: preload, INTERRUPT: `${signal} ${trigger}` });
  }

  /** Returns the absolute path of every file under `path`, recursively. */
  listFiles(path: string) {
    return readdirSync(resolve(this.path, path), { recursive: true, withFileTypes: true })
      .filter((each) => each.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
  }

  /** Snapshots the parent directory, and returns a function that restores the snapshot. */
  save() {
    const [parent, saved] = [dirname(this.path), mkdtempSync(join(homedir(), 'saved-'))];
    this.run('cp', ['-a', `${parent}/.`, saved]);
    return () => {
      rmSync(parent, { recursive: true });
      spawnSync('cp', ['-a', saved, parent]);
    };
  }

  read(path = this.file) {
    return readFileSync(resolve(this.path, path), 'utf8');
  }

  write(path: string, content: string | Buffer) {
    const file = resolve(this.path, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }

  /** Replaces `from` with `to` directly in the binnacle file. Throws if the text is unchanged. */
  edit(from: string | RegExp, to: string) {
    const edited = this.read().replace(from, to);
    if (edited === this.read()) throw new Error(`Replacing ${from} did not change ${this.file}.`);
    this.write(this.file, edited);
  }

  run(program: string, args: string[], { input, env }: Options = {}) {
    const options = { cwd: this.path, env: { ...process.env, ...this.env, ...env }, input, maxBuffer: 2 ** 28 };
    const { status, stdout, stderr } = spawnSync(program, args, { ...options, encoding: 'utf8' });
    return { status, stdout, stderr };
  }

  git(...args: string[]) {
    const { status, stdout, stderr } = this.run('git', args, { env: { GIT_EDITOR: 'true' } });
    if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}${stdout}`);
    return stdout.trim();
  }

  /** Commits one file, by default named after the subject. Returns the SHA. */
  commit(subject: string, path = `${subject.replace(/\W+/g, '-').slice(0, 40)}.txt`, content = `${subject}\n`) {
    this.write(path, content);
    this.git('add', '--', path);
    this.git('commit', '-m', subject);
    return this.git('rev-parse', 'HEAD');
  }

  /** Runs a command in this process, unless it needs a process of its own. */
  cli(args: string[], options: Options = {}) {
    const env = { ...this.env, ...options.env };
    const needsProcess =
      this.program !== cliFile || 'NODE_OPTIONS' in env || args.some((arg) => processCommands.has(arg));
    return needsProcess ? this.spawnCli(args, options) : runInProcess(args, this.path, env, options.input);
  }

  spawnCli(args: string[], options?: Options) {
    return this.run(process.execPath, [this.program, ...args], options);
  }

  /** Spawns a command without waiting for it. `done` resolves with its exit status and stderr. */
  start(args: string[], input = '') {
    const child = spawn(process.execPath, [this.program, ...args], {
      cwd: this.path,
      env: { ...process.env, ...this.env },
    });
    let stderr = '';
    child.stderr.on('data', (chunk) => (stderr += chunk));
    child.stdout.resume();
    child.stdin.on('error', () => undefined).end(input);
    return {
      child,
      done: new Promise<{ status: number | null; stderr: string }>((resolveExit) =>
        child.on('close', (status) => resolveExit({ status, stderr })),
      ),
    };
  }

  /** Returns the command's stdout. Throws unless it exits 0 with empty stderr. */
  runExpectingSuccess(args: string[], input?: string) {
    const { status, stdout, stderr } = this.cli(args, { input });
    if (status !== 0 || stderr) throw new Error(`binnacle ${args.join(' ')} exited ${status}: ${stderr}${stdout}`);
    return stdout;
  }

  /** Returns the command's stderr. Throws unless it exits 1. */
  runExpectingError(args: string[], input?: string) {
    const { status, stdout, stderr } = this.cli(args, { input });
    if (status !== 1) throw new Error(`binnacle ${args.join(' ')} exited ${status}: ${stderr}${stdout}`);
    return stderr;
  }

  /** Runs the command with `--json`, and returns its `error` object. Throws unless it exits 1. */
  runExpectingJsonError(args: string[], input?: string) {
    const { status, stdout, stderr } = this.cli([...args, '--json'], { input });
    if (status !== 1) throw new Error(`binnacle ${args.join(' ')} exited ${status}: ${stderr}${stdout}`);
    return JSON.parse(stdout).error;
  }

  json(args: string[], input?: string) {
    return JSON.parse(this.runExpectingSuccess([...args, '--json'], input));
  }

  status() {
    return this.json(['status']);
  }

  /** Opens a run, and returns its worktree. */
  open(draft = twoSessionPlan, ...flags: string[]) {
    const task = flags.includes('--task') ? [] : ['--task', 'Extract the client'];
    return this.at(this.json(['open', ...task, '--draft', '-', ...flags], draft).worktree);
  }

  close(session: number, draft = '**State:** Fine.\n**Next:** Go on.', flag = '--all-done') {
    return this.json(['close', '--session', String(session), '--draft', '-', flag], draft);
  }
}

/** Returns the abbreviation of `sha` that an entry logs: at least 7 characters, with a letter and a digit. */
export function toLoggedId(sha: string) {
  const length = Math.max(7, sha.search(/[a-f]/) + 1, sha.search(/\d/) + 1);
  return length > 16 ? sha : sha.slice(0, length);
}
