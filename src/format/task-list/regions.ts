import MarkdownIt, { type Token } from 'markdown-it';
import { isBlank } from '../lines';

/** `doubtful` is inside nested fences: code as the author intended it, but text to a Markdown renderer. */
export type Region = 'text' | 'underlined-1' | 'underlined-2' | 'doubtful' | 'code' | 'comment' | 'frontmatter';

export interface Regions {
  /** Indexed by line, from 0. */
  regions: Region[];
  /** The numbers of the lines that open an unclosed fence. */
  unclosed: number[];
}

const maxNestingLevel = 40;
const parser = new MarkdownIt('commonmark', { maxNesting: maxNestingLevel + 10 });
parser.core.ruler.enableOnly(['block']);
parser.block.ruler.disable(['reference', 'html_block', 'blockquote']);
// At `maxNesting`, markdown-it skips the rest of the file. This rule skips one line instead, which counts as text.
parser.block.ruler.before('code', 'too-deep', (state, line) => {
  if (state.level < maxNestingLevel) return false;
  state.line = line + 1;
  return true;
});

/**
 * Classifies each of `lines`. A line is `code` only if markdown-it parses it as code and its fence is closed, so that a
 * malformed fence cannot hide a task.
 */
export function findRegions(lines: readonly string[]): Regions {
  const regions = new Array<Region>(lines.length).fill('text');
  const bodyStart = countFrontmatterLines(lines);
  const body = lines.map((line, index) => (index < bodyStart ? '' : line));
  const { fenced, unclosed } = pairFences(body);
  fenced.forEach((isFenced, index) => {
    if (isFenced) regions[index] = 'doubtful';
  });
  for (const { type, map, markup } of parseBlockTokens(body, fenced)) {
    if (!map) continue;
    const [start, end] = map;
    if (type === 'fence' || type === 'code_block') {
      for (let index = start; index < end; index++) if (fenced[index]) regions[index] = 'code';
    } else if (type === 'heading_open' && end === start + 2 && !fenced[start] && !lines[start]?.startsWith('>')) {
      regions[start] = markup === '=' ? 'underlined-1' : 'underlined-2';
    }
  }
  regions.fill('frontmatter', 0, bodyStart);
  markComments(body, regions);
  return { regions, unclosed };
}

function parseBlockTokens(lines: readonly string[], fenced: Uint8Array): Token[] {
  const hasUnderline = lines.some((line, index) => /^(?:-+|=+)\s*$/.test(line) && !isBlank(lines[index - 1]));
  if (!hasUnderline && !fenced.includes(1)) return [];
  // Strip block quote markers first, because markdown-it takes quadratic time on some quotes.
  return parser.parse(lines.map((line) => line.replace(/^[\s>]*> ?/, '')).join('\n'), {});
}

function countFrontmatterLines(lines: readonly string[]): number {
  const marker = lines[0]?.trim();
  if ((marker !== '---' && marker !== '+++') || !/^[\w-]+\s*[:=]/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((line, index) => index > 0 && line.trimEnd() === marker) + 1;
}

const fenceMarker = /^([\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?)(`{3,}(?!`)(?=[^`]*$)|~{3,})(.*)$/s;

/**
 * Pairs fence markers, with nesting. Inside a fence, a marker opens another if it has a language, or if it starts a
 * paragraph within a Markdown fence.
 */
function pairFences(lines: readonly string[]): { fenced: Uint8Array; unclosed: number[] } {
  const openFences: { index: number; fence: string; indent: number; isMarkdown: boolean }[] = [];
  const closingLines = new Int32Array(lines.length);
  lines.forEach((line, index) => {
    const [, prefix = '', fence, language = ''] = fenceMarker.exec(line) ?? [];
    const outer = openFences.at(-1);
    if (!fence || (outer && (!fence.startsWith(outer.fence) || prefix.length >= outer.indent + 4))) return;
    const startsParagraph = isBlank(lines[index - 1]) && !isBlank(lines[index + 1]);
    if (outer && isBlank(language) && !(outer.isMarkdown && startsParagraph)) {
      closingLines[outer.index] = index + 1;
      openFences.pop();
    } else {
      openFences.push({ index, fence, indent: prefix.length, isMarkdown: /^\s*(?:md|markdown)\b/.test(language) });
    }
  });
  let end = 0;
  const fenced = Uint8Array.from(closingLines, (closing, index) => Number(index < (end = Math.max(end, closing))));
  return { fenced, unclosed: openFences.map(({ index }) => index + 1) };
}

function markComments(lines: readonly string[], regions: Region[]): void {
  let start: number | undefined;
  lines.forEach((line, index) => {
    if (regions[index] !== 'code' && /^\s*<!--/.test(line)) start = index;
    if (start === undefined || !line.includes('-->')) return;
    regions.fill('comment', start, index + 1);
    start = undefined;
  });
}
