import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const timeProgram = '/usr/bin/time';
let timerProcess;

/** Times `{ program, args, cwd, env, input, outputFile }` from start to exit, and throws if it fails. */
export async function timeProcess(launch) {
  timerProcess ??= fork(join(import.meta.dirname, 'stopwatch-process.mjs'), { env: {} });
  timerProcess.send({ timeout: 120_000, ...launch });
  const [result] = await once(timerProcess, 'message');
  if (result.status !== 0)
    throw new Error(`${launch.program} exited with status ${result.status}: ${result.errors || result.output}`);
  return result;
}

export function timeEmptyNode(env) {
  return timeProcess({ program: process.execPath, args: ['-e', '0'], env });
}

/** Returns the peak RSS of the process or its largest child, or undefined if /usr/bin/time is missing. */
export async function measurePeakMegabytes({ program, args, ...launch }) {
  if (!existsSync(timeProgram)) return undefined;
  const [flags, pattern, bytesPerUnit] =
    process.platform === 'linux' ? [['-f', 'peak %M'], /peak (\d+)/, 1024] : [['-l'], /(\d+)\s+maximum resident/, 1];
  const { errors } = await timeProcess({ ...launch, program: timeProgram, args: [...flags, program, ...args] });
  return (Number(pattern.exec(errors)[1]) * bytesPerUnit) / 2 ** 20;
}
