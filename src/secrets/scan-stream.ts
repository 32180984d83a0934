import { createHash } from 'node:crypto';
import { countNewlines, splitIntoWindows, type TextWindow } from './text-windows';

export interface TextRange {
  start: number;
  end: number;
}

/** Returns the matches in `text`, sorted by `start`. `path` is the file that `text` is part of. */
export type Detector = (text: string, path: string) => TextRange[] | Promise<TextRange[]>;

export interface Match {
  /** The matched text, truncated to `maxValueLength`. */
  value: string;
  line: number;
}

/** Shorter than a window's trailing context, so that a value does not depend on where the window ends. */
const maxValueLength = 1000;

/** ASCII in UTF-16 or UTF-32, in which NUL bytes separate the characters. */
const wideText = /(?:\0{1,3}[ -~]){8}/;

/**
 * Yields the matches of `detect` in `chunks`, in bounded memory. A window whose hash is in `scannedWindows` is skipped,
 * and every other is added to it, so a further version of the same file costs little more than its differences.
 */
export async function* scanStream(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  path: string,
  detect: Detector,
  scannedWindows = new Set<string>(),
): AsyncGenerator<Match> {
  for await (const window of splitIntoWindows(chunks)) {
    const { before, body, after, line } = window;
    const text = before + body + after;
    const hash = createHash('sha256')
      .update(`${path}\0${before.length} ${body.length}\0`)
      .update(text)
      .digest('base64');
    if (scannedWindows.has(hash)) continue;
    scannedWindows.add(hash);
    yield* await scanWindow(window, path, detect);
    if (text.includes('\0') && wideText.test(text)) {
      const narrowed = { before: removeNuls(before), body: removeNuls(body), after: removeNuls(after), line };
      yield* await scanWindow(narrowed, path, detect);
    }
  }
}

function removeNuls(text: string): string {
  return text.replaceAll('\0', '');
}

async function scanWindow({ before, body, after, line }: TextWindow, path: string, detect: Detector): Promise<Match[]> {
  const text = before + body + after;
  const matches: Match[] = [];
  let offset = before.length;
  for (const { start, end } of await detect(text, path)) {
    if (start < before.length || start >= before.length + body.length) continue;
    line += countNewlines(text.slice(offset, start));
    offset = start;
    // A slice would keep the whole window in memory, so the value is copied.
    matches.push({ value: structuredClone(text.slice(start, Math.min(end, start + maxValueLength))), line });
  }
  return matches;
}
