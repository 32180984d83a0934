import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { ignoreExpectedErrors } from '../../common/errors';
import { isSamePath } from '../fs/paths';

// Spawns programs other than git.

/** Returns the path of `name` on PATH. Never searches the current directory. */
export async function findProgram(name: string): Promise<string | undefined> {
  const { default: which } = await import('which');
  const found = which.sync(name, { all: true, nothrow: true }) ?? [];
  const directories = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return found.find((file) => directories.some((directory) => isSamePath(directory, dirname(file))));
}

/** Also starts npm's batch files on Windows. Ignores stream errors, because the exit status reports the failure. */
export async function startProgram(
  program: string,
  args: readonly string[],
  options: SpawnOptions,
): Promise<ChildProcess> {
  const { default: spawn } = await import('cross-spawn');
  const child = spawn(program, [...args], { windowsHide: true, ...options });
  for (const stream of child.stdio) stream?.on('error', () => undefined);
  return child;
}

/** Returns the stdout of `program`, or undefined if it is missing, fails, or exceeds `timeout`. */
export async function readProgramOutput(
  program: string,
  args: readonly string[],
  { timeout = 10_000, ...options }: SpawnOptions = {},
): Promise<string | undefined> {
  const child = await ignoreExpectedErrors(() =>
    startProgram(program, args, { ...options, stdio: ['ignore', 'pipe', 'ignore'] }),
  );
  if (!child) return undefined;
  let stdout = '';
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      // A descendant process may keep the pipe open.
      child.stdout?.destroy();
    }, timeout);
    const resolveOutput = (output?: string): void => {
      clearTimeout(timer);
      resolve(output);
    };
    child.on('error', () => resolveOutput()).on('close', (code) => resolveOutput(code === 0 ? stdout : undefined));
  });
}
