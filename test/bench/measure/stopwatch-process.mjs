// Fork time grows with the parent's memory, which would inflate the `node -e 0` baseline and lower every ratio. Timed
// programs are therefore spawned from this process, which loads no inputs.
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';

process.on('message', ({ program, args, outputFile, ...options }) => {
  const stdio = ['pipe', outputFile ? openSync(outputFile, 'w') : 'pipe', 'pipe'];
  const started = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, { ...options, stdio, maxBuffer: Infinity });
  const ms = performance.now() - started;
  if (outputFile) closeSync(stdio[1]);
  const output = String(outputFile ? readFileSync(outputFile) : stdout);
  process.send({ ms, status, output, errors: error?.message ?? String(stderr) });
});
