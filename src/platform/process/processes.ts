import { getSystemErrorCode } from '../../common/errors';
import { readTextLossy } from '../fs/files';

// Start times and arguments are read from /proc. They are undefined on other platforms, which would need a subprocess.

/** Returns the start time of `pid`, which detects pid reuse, or 'exited' for a zombie. */
export function getProcessStartTime(pid: number): string | undefined {
  const fields = readTextLossy(`/proc/${pid}/stat`)?.split(') ').at(-1)?.split(' ');
  return fields?.[0] === 'Z' ? 'exited' : fields?.[19];
}

export function readProcessArguments(pid: number): string[] | undefined {
  return readTextLossy(`/proc/${pid}/cmdline`)?.split('\0');
}

export function isRunning(pid: number, expectedStart: string | undefined): boolean {
  try {
    process.kill(pid, 0);
    const actualStart = getProcessStartTime(pid);
    return actualStart !== 'exited' && actualStart === expectedStart;
  } catch (error) {
    return getSystemErrorCode(error) === 'EPERM' && expectedStart === undefined;
  }
}

/** Returns the pid that started the launcher, which execs this process. 0 on Windows, where a shell intervenes. */
export function getLauncherParentPid(): number {
  return process.platform === 'win32' ? 0 : process.ppid;
}
