import { formatLocalMinute } from '../common/dates';
import { BinnacleError } from '../common/errors';
import { truncateText, truncationMarker } from '../common/strings';
import { escapeLines } from '../format/edit/escaping';
import { splitLines } from '../format/lines';
import { computeFenceMask, isFenceMarker } from '../format/parse/fences';
import { assertWithinSizeLimit, getFileSize, maxFileBytes, readRange } from '../platform/fs/files';
import { appendLines } from '../platform/fs/write';
import { claimNotePaths } from './note-paths';
import { assertNotesUnchanged, type ExpectedNotesState } from './preconditions';

export interface NoteEntry {
  line: number;
  text: string;
}

const monthPattern = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic)[a-z]{0,7}\\.?';
const datePattern = String.raw`(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|${monthPattern} \d\d?(?:st|nd|rd|th)?,? \d{4}|\d\d?(?: de)? ${monthPattern}(?: de|,)? \d{4})`;
const datedHeadingPattern = new RegExp(`^#{1,6}\\s.{0,60}?${datePattern}`, 'i');
const datedLinePattern = new RegExp(
  String.raw`^(?:[-*+] )?[*_[(]{0,3}(?:date:\W{0,3})?(?:[a-z]{3,9},? )?${datePattern}`,
  'i',
);

/** Splits a worklog into entries at headings or dated lines, or at paragraphs if it has neither. */
export function splitEntries(text: string): NoteEntry[] {
  const lines = splitLines(text);
  const fenced = computeFenceMask(lines, datedHeadingPattern);
  const starts: number[] = [];
  // The level of the enclosing dated heading. Deeper undated headings and dated lines are part of its entry.
  let datedLevel: number | undefined;
  let isStructured = false;
  // A date in the file's title does not make the title a dated entry.
  const isTitle = (index: number): boolean => index === 0 && lines.findLastIndex((line) => line.startsWith('# ')) === 0;
  lines.forEach((line, index) => {
    // Code belongs to the entry above it, unless there is none.
    if (!line || (fenced[index] && starts.length > 0)) return;
    const level = line.startsWith('#') ? /^(#{1,6})\s/.exec(line)?.[1]?.length : undefined;
    if (level) {
      const isDated = datedHeadingPattern.test(line) && !isTitle(index);
      if (!isDated && level > (datedLevel ?? Infinity)) return;
      datedLevel = isDated ? level : undefined;
      isStructured = isDated || level > 1;
      starts.push(index);
    } else if (datedLevel === undefined && datedLinePattern.test(line)) {
      isStructured = true;
      starts.push(index);
    } else if (!isStructured && !lines[index - 1]?.trim() && line.trim()) {
      starts.push(index);
    }
  });
  return starts.map((start, index) => ({
    line: start + 1,
    text: lines
      .slice(start, starts[index + 1])
      .join('\n')
      .trimEnd(),
  }));
}

export interface WorklogExcerpt {
  /** Oldest first. */
  text: string;
  /** Whether older entries were omitted, or the newest was truncated. */
  partial: boolean;
}

const tailBytes = 32 * 1024;

interface Tail {
  /** Complete entries, with line numbers relative to `start`. */
  entries: NoteEntry[];
  /** The byte offset where reading began. */
  start: number;
}

function readTail(file: string, windowBytes = tailBytes): Tail {
  const size = getFileSize(file) ?? 0;
  if (size === 0) return { entries: [], start: 0 };
  const readFromOffset = (start: number): Tail => ({
    entries: splitEntries(readRange(file, start, size - start).toString()),
    start,
  });
  const { entries, start } = readFromOffset(Math.max(size - windowBytes, 0));
  if (start === 0) return { entries, start };

  // The window may start inside an entry, whose remainder would be parsed as separate entries.
  const firstCompleteIndex = entries.findIndex(({ text, line }) => line > 1 && datedHeadingPattern.test(text));
  if (firstCompleteIndex !== -1) return { entries: entries.slice(firstCompleteIndex), start };
  const minOffset = Math.max(size - maxFileBytes, 0);
  const headingOffset = findLastDatedHeading(readRange(file, minOffset, size - minOffset), start - minOffset);
  if (headingOffset !== undefined) return readFromOffset(minOffset + headingOffset);
  return entries.length > 1 ? { entries: entries.slice(1), start } : readFromOffset(minOffset);
}

/** Searches `bytes` without decoding them, because decoding megabytes would exceed the brief's time limit. */
function findLastDatedHeading(bytes: Buffer, maxOffset: number): number | undefined {
  for (let offset = maxOffset; offset >= 0; offset -= 2) {
    offset = bytes.lastIndexOf('\n#', offset) + 1;
    if (datedHeadingPattern.test(bytes.toString('utf8', offset, offset + 300).trimStart())) return offset;
  }
  return undefined;
}

/**
 * Reads `file` once, and returns a function that gives the newest complete entries that fit in `budget` characters. If
 * the newest entry alone does not fit, it is truncated and marked.
 */
export function createExcerptReader(
  file: string,
  maxLength: number,
  lineLimit: number,
): (budget: number) => WorklogExcerpt {
  const { entries, start } = readTail(file, maxLength === Infinity ? maxFileBytes : tailBytes);
  return (budget) => fitEntries(entries, start > 0, Math.min(budget, maxLength), lineLimit);
}

/** Returns up to `limit` of the newest entries, oldest first, with their line numbers in `file`. */
export function readLastEntries(file: string, limit: number): { entries: NoteEntry[]; hasOlder: boolean } {
  const { entries, start } = readTail(file);
  const precedingBytes = start > 0 ? readRange(file, 0, start) : Buffer.alloc(0);
  let precedingLineCount = 0;
  for (let offset = precedingBytes.indexOf(10); offset !== -1; offset = precedingBytes.indexOf(10, offset + 1))
    precedingLineCount++;
  const last = entries.slice(-limit).map(({ line, text }) => ({ line: line + precedingLineCount, text }));
  return { entries: last, hasOlder: start > 0 || entries.length > limit };
}

function fitEntries(
  entries: readonly NoteEntry[],
  hasOlder: boolean,
  maxLength: number,
  lineLimit: number,
): WorklogExcerpt {
  let text = '';
  let lineCount = -1;
  for (const entry of entries.toReversed()) {
    const extendedText = text ? `${entry.text}\n\n${text}` : entry.text;
    if (extendedText.length <= maxLength && (lineCount += entry.text.split('\n').length + 1) <= lineLimit) {
      text = extendedText;
    } else {
      if (text) return { text, partial: true };
      const firstLines = truncateText(entry.text, maxLength - truncationMarker.length, '').split('\n', lineLimit);
      return { text: firstLines.join('\n') + truncationMarker, partial: true };
    }
  }
  return { text, partial: hasOlder };
}

export function appendEntry(file: string, title: string, text: string): void {
  assertWithinSizeLimit(Buffer.byteLength(text), 'The note');
  appendLines(file, `## ${formatLocalMinute()}${title && ` — ${title}`}\n\n${escapeEntryText(text)}\n`, {
    private: true,
    gap: true,
  });
}

/** Escapes the lines of `text` that would end its entry, or open a code fence that includes the next entry. */
function escapeEntryText(text: string): string {
  return escapeLines(text, datedHeadingPattern, (line) => {
    if (isFenceMarker(line) || datedHeadingPattern.test(line)) return line.replace(/^\s*/, '$&\\');
    return line.replace(/^#{1,2}(?=\s)/, '###');
  }).join('\n');
}

/** Appends to the branch's worklog, or to the memory that all the repo's branches share. Returns the file. */
export async function saveNote(
  directory: string,
  text: string,
  noteKind: 'worklog' | 'memory',
  expectedState?: ExpectedNotesState,
): Promise<string> {
  if (!text.trim()) throw new BinnacleError('empty-text', 'The note is empty.');
  const notePaths = await claimNotePaths(directory);
  assertNotesUnchanged(notePaths, expectedState);
  const file = notePaths[noteKind];
  appendEntry(file, '', text);
  return file;
}
