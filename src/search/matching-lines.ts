import { foldCaseAndAccents, truncateText } from '../common/strings';
import type { Passage } from './corpus';
import { toSearchableText } from './searchable';

export interface MatchingLine {
  line: number;
  /** The line's text or, for a long line, the part around the match. */
  text: string;
}

const maxLineCount = 4;
const snippetLength = 200;
const bareLabel = /^(?:\*\*[^*]+\*\*:?|#+ [^\d]+)\s*$/;

/** Selects up to `maxLineCount` matching lines, preferring those that match `patterns` not yet covered. */
export function selectMatchingLines(
  passage: Passage,
  terms: readonly string[],
  patterns: readonly RegExp[],
): { best: MatchingLine; lines: MatchingLine[] } {
  const lines = passage.text.split('\n');
  const matching = lines.flatMap((text, index) => {
    const folded = toSearchableText(text);
    const matchedPatterns = patterns.filter((pattern) => folded.search(pattern) >= 0);
    return matchedPatterns.length > 0 ? { index, held: matchedPatterns } : [];
  });
  const selectedIndexes = new Set<number>();
  const uncoveredPatterns = new Set(patterns);
  while (selectedIndexes.size < maxLineCount && matching.length > 0) {
    const gains = matching.map(
      ({ held: matchedPatterns }) => matchedPatterns.filter((pattern) => uncoveredPatterns.has(pattern)).length,
    );
    const maxGain = gains.reduce((a, b) => Math.max(a, b));
    for (const { index, held: matchedPatterns } of matching.splice(gains.indexOf(maxGain), 1)) {
      selectedIndexes.add(index);
      for (const pattern of matchedPatterns) uncoveredPatterns.delete(pattern);
    }
  }
  // If only the passage's name matched, use its first line of prose.
  const [
    best = Math.max(
      lines.findIndex((each) => /^[^#\s]/.test(each)),
      0,
    ),
  ] = selectedIndexes;
  // For a line that is only a label, also include the first non-blank line of its section.
  const includeSectionStart = (index: number): number[] => {
    const contentIndex = bareLabel.test(lines[index] ?? '')
      ? lines.findIndex((text, lineIndex) => lineIndex > index && text.trim())
      : -1;
    return contentIndex === -1 ? [index] : [index, contentIndex];
  };
  const toMatchingLine = (index: number): MatchingLine => ({
    line: passage.toRawLine?.(passage.line + index) ?? passage.line + index,
    text: buildSnippet(lines[index] ?? '', terms, patterns),
  });
  const indexes = new Set([best, ...selectedIndexes].flatMap(includeSectionStart));
  return { best: toMatchingLine(best), lines: [...indexes].sort((a, b) => a - b).map(toMatchingLine) };
}

function buildSnippet(line: string, terms: readonly string[], patterns: readonly RegExp[]): string {
  const column =
    line.length > snippetLength
      ? toUnfoldedColumn(line, findFirstMatchColumn(foldCaseAndAccents(line), terms, patterns))
      : 0;
  const from = column > 60 ? column - 40 : 0;
  const rest = line.slice(from).replace(/^[\udc00-\udfff]/, '');
  return truncateText((from > 0 ? '…' : '') + rest.trim(), snippetLength);
}

/** Falls back to a substring search for `terms`, because `patterns` may not match inside an identifier. */
function findFirstMatchColumn(folded: string, terms: readonly string[], patterns: readonly RegExp[]): number {
  const filterMatched = (columns: number[]): number[] => columns.filter((column) => column >= 0);
  const wordColumns = filterMatched(patterns.map((pattern) => folded.search(pattern)));
  const columns = wordColumns.length > 0 ? wordColumns : filterMatched(terms.map((term) => folded.indexOf(term)));
  return columns.length > 0 ? Math.min(...columns) : 0;
}

/**
 * Maps `foldedColumn` to a column of `line`, accurate to `step` characters. They differ because folding removes
 * combining accents and decomposes Hangul.
 */
function toUnfoldedColumn(line: string, foldedColumn: number): number {
  const step = 20;
  let column = 0;
  for (let foldedLength = 0; column < line.length; column += step) {
    foldedLength += foldCaseAndAccents(line.slice(column, column + step)).length;
    if (foldedLength > foldedColumn) break;
  }
  return column;
}
