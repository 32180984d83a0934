/** Kills the process group of `child`, which must have been spawned with `detached`. */
export function killProcessGroup(child) {
  if (process.platform === 'win32') {
    child.kill();
    return;
  }
  try {
    process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The process group has already exited.
  }
}
