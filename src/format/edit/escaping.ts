import { computeFenceMask, isFenceMarker } from '../parse/fences';

// Matches the start of a heading, rule, label, comment or conflict marker, after any leading backslashes.
const structurePattern =
  /^\\*(?:#|-{3}|={3}|\*\*|__|[-*]\s(?:\*\*|__)[^*_:]{4,50}(?::|[*_]{2}\s?:)|<!--|<{7}|>{7}|[^\s:*]{4,12}(?: [^\s:*]{1,9}){0,2}:\s*$)/;
const escapedFence = /^(\s*)\\(\\*(?:```|~~~))/;

/** Splits `text` into lines, escaped so that no reader, including `grep`, parses them as document structure. */
export function escapeProse(text: string): string[] {
  return escapeLines(text, structurePattern, (line) => {
    if (isFenceMarker(line) || escapedFence.test(line)) return line.replace(/^\s*/, '$&\\');
    return structurePattern.test(line) ? `\\${line}` : line;
  });
}

/** Applies `escape` to the lines outside code fences. Indents the fences if a fenced line matches `unsafePattern`. */
export function escapeLines(text: string, unsafePattern: RegExp, escape: (line: string) => string): string[] {
  const lines = text
    .replaceAll('\0', '\ufffd')
    .trim()
    .split(/\r\n|[\n\r]/);
  const fenced = computeFenceMask(lines);
  // A backslash would be rendered inside a fence, whereas Markdown strips the fence's indent from its lines.
  const indent = lines.some((line, index) => fenced[index] && unsafePattern.test(line)) ? '  ' : '';
  return lines.map((line, index) => (fenced[index] ? line && indent + line : escape(line)));
}

export function unescapeProse(line: string): string {
  if (!line.includes('\\')) return line;
  return line.startsWith('\\') && structurePattern.test(line.slice(1))
    ? line.slice(1)
    : line.replace(escapedFence, '$1$2');
}

/** Returns escaped `text` after `prefix`, with `indent` on continuation lines. A leading fence gets its own line. */
export function formatPrefixedProse(prefix: string, text: string, indent = ''): string[] {
  const [first = '', ...rest] = escapeProse(text);
  const indentLine = (line: string): string => line && indent + line;
  if (isFenceMarker(first)) return [prefix, ...[first, ...rest].map(indentLine)];
  return [`${prefix} ${first}`, ...rest.map(indentLine)];
}
