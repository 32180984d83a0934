import { findLastNonBlankLine, sliceLines } from '../lines';
import type { Binnacle, LineRange } from '../model';

/** Returns the text of `range` without whitespace and bullets, which an editor or formatter may change. */
export function getNormalizedText({ lines }: Binnacle, range: LineRange): string {
  return sliceLines(lines, range)
    .join('\n')
    .replace(/^[ \t]*[-*+](?=\s)|\s/gm, '')
    .normalize();
}

/** Returns the number and normalized text of each line in `range` whose normalized text is not empty. */
export function getNormalizedLines(binnacle: Binnacle, range: LineRange): { line: number; words: string }[] {
  return sliceLines(binnacle.lines, range)
    .map((_, offset) => range.line + offset)
    .map((line) => ({ line, words: getNormalizedText(binnacle, { line, endLine: line }) }))
    .filter(({ words }) => words);
}

/**
 * Returns the range of `after` that corresponds to `original` in `before`. An inserted heading splits a section, so
 * `head` is extended, up to `lastLine`, over the new sections that contain lines of `original`.
 */
export function extendOverSplitSections(
  before: Binnacle,
  original: LineRange,
  after: Binnacle,
  head: LineRange,
  lastLine: number,
): LineRange {
  const missingLines = getNormalizedLines(before, original).map(({ words }) => words);
  const removeMatchedLines = (range: LineRange): boolean => {
    const previousCount = missingLines.length;
    for (const { words } of getNormalizedLines(after, range))
      if (missingLines.includes(words)) missingLines.splice(missingLines.indexOf(words), 1);
    return missingLines.length < previousCount;
  };
  removeMatchedLines(head);
  const nextHeading = before.headings.find(({ line }) => line > original.endLine);
  let { endLine } = head;
  for (const section of after.headings.filter(({ line }) => line > head.endLine && line <= lastLine)) {
    if (nextHeading && before.lines[nextHeading.line - 1] === after.lines[section.line - 1]) break;
    const range = { line: section.line, endLine: Math.min(section.endLine, lastLine) };
    const last = findLastNonBlankLine(after.lines, range.line, range.endLine);
    // A heading with no body may have overwritten the last line of `original`.
    if (removeMatchedLines(range) || (last === range.line && missingLines.length > 0)) endLine = last;
  }
  return { line: head.line, endLine };
}
