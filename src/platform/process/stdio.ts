import { writeSync } from 'node:fs';
import { getSystemErrorCode } from '../../common/errors';
import { sleepSync } from '../fs/retry';

// Uses `writeSync`, because loading Node's streams takes longer than most commands.

export function writeStdio(text: string, stream: 'stdout' | 'stderr' = 'stdout'): void {
  // A Windows console needs the stream's conversion from UTF-8.
  if (process.platform === 'win32') return void process[stream].write(text);
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(stream === 'stdout' ? 1 : 2, bytes, written);
    } catch (error) {
      if (getSystemErrorCode(error) === 'EPIPE') return;
      if (getSystemErrorCode(error) !== 'EAGAIN') throw error;
      sleepSync(2);
    }
  }
}
