import { asString } from '../common/json-access';
import type { FileEdit } from './client';

// Models each kind of file edit as a function from the old text to the new text.

interface Replacement {
  from: unknown;
  to: unknown;
  all?: unknown;
}

/** Clients normalize line endings before matching. */
const normalizeLineEndings = (text: string): string => text.replaceAll('\r\n', '\n');
const normalizeQuotes = (text: string): string => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

/** Returns an edit that writes `content` if it is a string, and otherwise applies `replacements`. */
export function createFileEdits(file: unknown, content: unknown, replacements: readonly Replacement[]): FileEdit[] {
  if (typeof file !== 'string') return [];
  return [
    { file, apply: (text) => asString(content) ?? replacements.reduce(applyReplacement, normalizeLineEndings(text)) },
  ];
}

function applyReplacement(text: string | undefined, { from, to, all }: Replacement): string | undefined {
  const searchText = normalizeLineEndings(asString(from) ?? '');
  if (text === undefined || !searchText || typeof to !== 'string') return undefined;
  // If there is no exact match, clients treat straight and curly quotes as equal.
  const start = text.includes(searchText)
    ? text.indexOf(searchText)
    : normalizeQuotes(text).indexOf(normalizeQuotes(searchText));
  if (start === -1) return undefined;
  const matchedText = text.slice(start, start + searchText.length);
  return all === true ? text.replaceAll(matchedText, () => to) : text.replace(matchedText, () => to);
}

/** The edits of a patch in the `*** Begin Patch` format of OpenAI's models. */
export function parsePatchEdits(patch: unknown): FileEdit[] {
  const [, ...parts] = normalizeLineEndings(asString(patch) ?? '').split(
    /^\s*?\*\*\* (Add|Update|Delete) File: (.+)\n?/m,
  );
  const edits: FileEdit[] = [];
  for (let index = 0; index < parts.length; index += 3) {
    const [action, name = '', rest = ''] = parts.slice(index, index + 3);
    const lines = rest.split('\n').filter((line) => !line.startsWith('***'));
    const isRemoved = action === 'Delete' || rest.startsWith('*** Move to:');
    const apply = (text: string): string | undefined =>
      isRemoved
        ? ''
        : action === 'Add'
          ? getHunkLines(lines, '+').join('\n')
          : applyPatch(normalizeLineEndings(text), lines);
    edits.push({ file: name.trim(), apply });
  }
  return edits;
}

/** A hunk's lines before (`-`) or after (`+`). */
function getHunkLines(hunk: readonly string[], sign: string): string[] {
  return hunk.filter((line) => /^ |^$/.test(line) || line.startsWith(sign)).map((line) => line.slice(1));
}

function applyPatch(text: string, patch: readonly string[]): string | undefined {
  const lines = text.split('\n');
  const normalizeLine = (line = ''): string => normalizeQuotes(line).replace(/[‐-―]/g, '-').trim();
  const findLines = (expected: readonly string[], from: number): number =>
    lines.findIndex(
      (_, lineIndex) =>
        lineIndex >= from &&
        expected.every((line, offset) => normalizeLine(lines[lineIndex + offset]) === normalizeLine(line)),
    );
  let cursor = 0;
  for (const hunk of patch
    .join('\n')
    .trimEnd()
    .split(/^(?=@@)/m)) {
    const body = hunk.replace(/\n$/, '').split('\n');
    const anchor = /^@@ (.*\S)/.exec(hunk)?.[1];
    const [before, after] = [getHunkLines(body, '-'), getHunkLines(body, '+')];
    if (anchor) cursor = findLines([anchor], cursor) + 1;
    const start = before.length > 0 ? findLines(before, cursor) : lines.length;
    if (start === -1) return undefined;
    lines.splice(start, before.length, ...after);
    if (before.length > 0) cursor = start + after.length;
  }
  return lines.join('\n');
}
