import { killProcessTree, type ProcessTree } from '../../platform/process/process-tree';

// A separate process that terminates a drive's agent if the driver dies. Each line on stdin is a `ProcessTree` as
// JSON. Stdin closes when the driver exits, and the last line is then used.

let lines = '';
process.stdin.setEncoding('utf8').on('data', (text: string) => (lines = (lines + text).slice(-2000)));
process.stdin.on('close', () => {
  const lastLine = lines.trim().split('\n').at(-1);
  if (lastLine) void killProcessTree(JSON.parse(lastLine) as ProcessTree);
});
