import type { LineEdit, LineRange } from './model';

const byteOrderMark = '\ufeff';

export function splitLines(text: string): string[] {
  const body = text.startsWith(byteOrderMark) ? text.slice(1) : text;
  const lines = (body.includes('\r') ? body.replaceAll('\r\n', '\n') : body).split('\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

export function sliceLines(lines: readonly string[], range: LineRange): string[] {
  return lines.slice(range.line - 1, range.endLine);
}

export function replaceLines(range: LineRange, insert: readonly string[]): LineEdit {
  return { line: range.line, remove: range.endLine - range.line + 1, insert };
}

export function insertLinesAbove(line: number, insert: readonly string[]): LineEdit {
  return { line, remove: 0, insert };
}

export function isBlank(line: string | undefined): boolean {
  return !line?.trim();
}

/** Returns the number of the last non-blank line in `line..endLine`. */
export function findLastNonBlankLine(lines: readonly string[], line: number, endLine: number): number {
  let last = endLine;
  while (last > line && isBlank(lines[last - 1])) last--;
  return last;
}

/** Applies non-overlapping `edits`. Preserves all other bytes. Inserted lines use the adjacent line's terminator. */
export function applyEdits(text: string, edits: readonly LineEdit[]): string {
  let offset = text.startsWith(byteOrderMark) ? 1 : 0;
  let line = 1;
  const advanceToLine = (target: number): void => {
    for (; line < target && offset < text.length; line++) offset = text.indexOf('\n', offset) + 1 || text.length;
  };

  const parts: string[] = [];
  let copiedOffset = 0;
  let endsInMidLine = text.length > offset && !text.endsWith('\n');
  for (const edit of edits.toSorted((a, b) => a.line - b.line || a.remove - b.remove)) {
    advanceToLine(edit.line);
    parts.push(text.slice(copiedOffset, offset));
    const eol = detectLineEnding(text, offset);
    if (offset === text.length && endsInMidLine && edit.insert.length > 0) {
      parts.push(eol);
      endsInMidLine = false;
    }
    advanceToLine(edit.line + edit.remove);
    if (offset === text.length && edit.remove > 0) endsInMidLine = false;
    parts.push(edit.insert.map((inserted) => inserted + eol).join(''));
    copiedOffset = offset;
  }
  return parts.join('') + text.slice(copiedOffset);
}

function detectLineEnding(text: string, offset: number): string {
  const next = text.indexOf('\n', offset);
  return text[(next === -1 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}
