import { StringDecoder } from 'node:string_decoder';

/** A segment of a stream, with the context needed to match whatever starts in `body`. */
export interface TextWindow {
  before: string;
  body: string;
  after: string;
  /** One-based number of the line on which `body` starts. */
  line: number;
}

// Both exceed the context of every rule: 700 characters before a value, and 4,000 for a quoted value.
const beforeLength = 1024;
const afterLength = 6 * 1024;
const minBodyLength = 4 * 1024;
const maxBodyLength = 64 * 1024;

/**
 * Decodes `chunks` as UTF-8 and splits the text into windows of bounded length. Boundaries depend on the content, not on
 * offsets, so two versions of a file have identical windows except around their differences.
 */
export async function* splitIntoWindows(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<TextWindow> {
  const decoder = new StringDecoder('utf8');
  let [before, text, line] = ['', '', 1];
  function takeWindow(): TextWindow {
    const end = findBoundary(text);
    const window = { before, body: text.slice(0, end), after: text.slice(end, end + afterLength), line };
    before = window.body.slice(-beforeLength);
    text = text.slice(end);
    line += countNewlines(window.body);
    return window;
  }
  for await (const chunk of chunks) {
    text += decoder.write(chunk);
    while (text.length >= maxBodyLength + afterLength) yield takeWindow();
  }
  text += decoder.end();
  while (text) yield takeWindow();
}

/** Content-defined chunking: returns the first index at which a gear hash of the last 32 characters has 14 leading zeros. */
function findBoundary(text: string): number {
  const limit = Math.min(text.length, maxBodyLength);
  let hash = 0;
  for (let index = minBodyLength - 32; index < limit; index++) {
    hash = ((hash << 1) + Math.imul(text.charCodeAt(index) + 1, 0x9e3779b1)) | 0;
    if (hash >>> 18 === 0 && index >= minBodyLength) return index;
  }
  return limit;
}

export function countNewlines(text: string): number {
  let newlineCount = 0;
  for (let index = text.indexOf('\n'); index !== -1; index = text.indexOf('\n', index + 1)) newlineCount++;
  return newlineCount;
}
