import { asObject } from '../../common/json-access';
import { getFileSize, readRange } from './files';

// Reads other programs' JSON Lines logs, which can be hundreds of megabytes.

const maxChunkBytes = 1024 * 1024;
export const maxJsonLineBytes = 8 * 1024 * 1024;

/** Yields the lines in the last `maxBytes` of `file` in reverse. Each buffer is valid only until the next iteration. */
export function* readLinesInReverse(file: string, maxBytes: number): Generator<Buffer> {
  const size = getFileSize(file) ?? 0;
  const buffer = Buffer.allocUnsafe(maxChunkBytes);
  let fragments: Buffer[] = [];
  let length = 0;
  for (let end = size, chunkSize = 64 * 1024; end > Math.max(size - maxBytes, 0); chunkSize = maxChunkBytes) {
    const start = Math.max(end - chunkSize, size - maxBytes, 0);
    let chunk = readRange(file, start, end - start, buffer);
    for (let newline = chunk.lastIndexOf(10); newline !== -1; newline = chunk.lastIndexOf(10)) {
      const head = chunk.subarray(newline + 1);
      if (length <= maxJsonLineBytes) yield length > 0 ? Buffer.concat([head, ...fragments]) : head;
      [fragments, length] = [[], 0];
      chunk = chunk.subarray(0, newline);
    }
    length += chunk.length;
    fragments = length > maxJsonLineBytes ? [] : [Buffer.from(chunk), ...fragments];
    end = start;
  }
  if (size <= maxBytes && fragments.length > 0) yield Buffer.concat(fragments);
}

/** Returns an empty object if `line` is not a JSON object. */
export function parseLine(line: Buffer | string): Record<string, unknown> {
  try {
    return asObject(JSON.parse(line.toString()));
  } catch {
    return {};
  }
}
