import { toSingleLine } from '../../common/strings';
import { isBlank } from '../lines';
import { hasStepName } from './headings';
import { isDivider, parseStatusCheckbox, readHeading, readLine, type ParsedTaskLine } from './line';
import { findRegions, type Region } from './regions';

/** A source line, joined with its continuation lines. */
export interface OutlineEntry extends Omit<ParsedTaskLine, 'kind'> {
  /** A label is a line of prose that acts as a heading, and a header is a table's first row. */
  kind: ParsedTaskLine['kind'] | 'label' | 'header' | 'code' | 'comment' | 'frontmatter';
  line: number;
  parent: OutlineEntry | undefined;
}

export interface Outline {
  /** In source order, so a parent precedes its children. The array is flat because nesting depth is unbounded. */
  entries: OutlineEntry[];
  unclosedFences: number[];
}

export function isSection({ kind }: OutlineEntry): boolean {
  return kind === 'heading' || kind === 'label';
}

export function isItemOrRow({ kind }: OutlineEntry): boolean {
  return kind === 'item' || kind === 'row';
}

export function isHidden({ kind }: OutlineEntry): boolean {
  return kind === 'code' || kind === 'comment' || kind === 'frontmatter';
}

export function hasCheckbox(entry: OutlineEntry): boolean {
  return (entry.box === 'open' || entry.box === 'ticked') && !isHidden(entry);
}

/** Returns all ancestors of `descendants`. */
export function collectAncestors(descendants: Iterable<OutlineEntry>): Set<OutlineEntry> {
  const found = new Set<OutlineEntry>();
  for (const entry of descendants) {
    for (let outer = entry.parent; outer && !found.has(outer); outer = outer.parent) found.add(outer);
  }
  return found;
}

/** Parses `lines` into an outline. Items nest by indent alone, even where Markdown would not nest them. */
export function readOutline(lines: readonly string[]): Outline {
  const { regions, unclosed } = findRegions(lines);
  const entries = readEntries(lines, regions);
  markLabels(entries);
  linkParents(entries);
  clearLegendCheckboxes(entries, lines);
  resolveTagCheckboxes(entries);
  resolveCrossMarks(entries);
  applyStatusFields(entries);
  return { entries, unclosedFences: unclosed };
}

function readEntries(lines: readonly string[], regions: readonly Region[]): OutlineEntry[] {
  const entries: OutlineEntry[] = [];
  let previous: OutlineEntry | undefined;
  let isInTable = false;
  lines.forEach((rawLine, index) => {
    if (isBlank(rawLine.replace(/^[\s>]+/, '')) || isDivider(rawLine) || /^[\s>]*(?:`{3,}|~{3,})\s*$/.test(rawLine)) {
      isInTable = previous !== undefined && rawLine.includes('|');
      if (isInTable && previous && !previous.box && (previous.kind === 'row' || previous.kind === 'prose'))
        previous.kind = 'header';
      previous = undefined;
      return;
    }
    const entry = readEntry(rawLine, index + 1, regions[index] ?? 'text', isInTable);
    if (previous?.kind === 'item' && entry.kind === 'prose' && isContinuationLine(previous, entry)) {
      previous.text = previous.text ? `${previous.text} ${entry.text}` : entry.text;
    } else {
      entries.push((previous = entry));
    }
  });
  return entries;
}

function isContinuationLine(item: OutlineEntry, prose: OutlineEntry): boolean {
  return prose.depth > item.depth || (hasCheckbox(item) && /^\p{Ll}/u.test(prose.text));
}

function readEntry(rawLine: string, line: number, region: Region, isInTable: boolean): OutlineEntry {
  let parsed = readLine(rawLine, isInTable);
  if (parsed.kind === 'prose' && region.startsWith('underlined'))
    parsed = readHeading(parsed.text, region === 'underlined-1' ? 1 : 2);
  const { depth, text, box, isNumbered } = parsed;
  const entry: OutlineEntry = {
    kind: parsed.kind,
    depth,
    text: toSingleLine(text),
    box,
    isNumbered,
    line,
    parent: undefined,
  };
  if (region === 'code' || region === 'comment' || region === 'frontmatter')
    return { ...entry, kind: region, text: toSingleLine(rawLine) };
  return region === 'doubtful' && !hasCheckbox(entry) ? { ...entry, kind: 'code', text: toSingleLine(rawLine) } : entry;
}

function markLabels(entries: readonly OutlineEntry[]): void {
  entries.forEach((entry, index) => {
    if (entry.kind !== 'prose' || entry.text.length > 120) return;
    const next = entries[index + 1];
    const isBold = /^\*\*[^*]+\*\*[:：]?$/.test(entry.text);
    const introducesList = next?.kind === 'item' && /[:：]$/.test(entry.text);
    if (entry.depth === 0 && (isBold || introducesList)) entry.kind = 'label';
  });
}

function linkParents(entries: readonly OutlineEntry[]): void {
  const ancestorStack: OutlineEntry[] = [];
  let previous: OutlineEntry | undefined;
  for (const entry of entries) {
    if (!isHidden(entry)) {
      for (let last = ancestorStack.at(-1); last && !canContain(last, entry, previous); last = ancestorStack.at(-1))
        ancestorStack.pop();
      previous = entry;
    }
    entry.parent = ancestorStack.at(-1);
    if (isSection(entry) || entry.kind === 'item' || entry.kind === 'header' || entry.kind === 'prose')
      ancestorStack.push(entry);
  }
}

function canContain(outer: OutlineEntry, entry: OutlineEntry, previous: OutlineEntry | undefined): boolean {
  if (outer.kind === 'heading') return entry.kind !== 'heading' || entry.depth > outer.depth;
  if (isSection(entry)) return false;
  if (outer.kind === 'header') return entry.kind === 'row';
  // A label covers one list: checkboxes after its plain bullets start another list.
  if (outer.kind === 'label') return !(hasCheckbox(entry) && previous?.parent === outer && isPlainBullet(previous));
  return entry.depth > outer.depth || (entry.depth === outer.depth && extendsNumber(outer, entry));
}

function isPlainBullet(entry: OutlineEntry): boolean {
  return entry.kind === 'item' && !entry.box;
}

/** Returns true if the number of `entry` extends that of `outer`, as `2.1` extends `2.`, regardless of indent. */
function extendsNumber(outer: OutlineEntry, entry: OutlineEntry): boolean {
  const [outerNumber, number] = [outer, entry].map(
    ({ text }) => /^[* ]{0,4}(\d{1,4}(?:\.\d{1,4}){0,9})[.\s]/.exec(text)?.[1],
  );
  return outerNumber !== undefined && number !== undefined && number.startsWith(`${outerNumber}.`);
}

/** Clears checkboxes in backticks, which form a legend, unless the document has no other checkboxes. */
function clearLegendCheckboxes(entries: readonly OutlineEntry[], lines: readonly string[]): void {
  const checkboxes = entries.filter(hasCheckbox);
  const quoted = checkboxes.filter(({ line }) => /^[\s>]*[-*+] `\[/.test(lines[line - 1] ?? ''));
  if (quoted.length < checkboxes.length) for (const entry of quoted) entry.box = undefined;
}

/** Uses `Status: [ ]` under a step's heading as that step's checkbox. */
function applyStatusFields(entries: readonly OutlineEntry[]): void {
  for (const { parent, text, box } of entries.filter((entry) => !isHidden(entry))) {
    if (!box && parent?.kind === 'heading' && parseStatusCheckbox(text) && hasStepName(parent.text))
      parent.box ??= parseStatusCheckbox(text);
  }
}

/** ❌ is an open checkbox only in a contiguous list that has checkboxes. Elsewhere it marks an excluded item. */
function resolveCrossMarks(entries: readonly OutlineEntry[]): void {
  const lists: OutlineEntry[][] = [];
  const listByParent = new Map<OutlineEntry | undefined, OutlineEntry[]>();
  for (const entry of entries) {
    if (entry.kind === 'item') {
      const list = listByParent.get(entry.parent) ?? [];
      if (list.push(entry) === 1) lists.push(list);
      listByParent.set(entry.parent, list);
    } else if (!isHidden(entry)) listByParent.delete(entry.parent);
  }
  for (const entry of lists.filter((list) => list.some(hasCheckbox)).flat()) {
    if (/^(?:[\d.)]{1,9} )?\**[❌✗✘]/.test(entry.text)) entry.box ??= 'open';
  }
}

function resolveTagCheckboxes(entries: readonly OutlineEntry[]): void {
  const parentsWithCheckboxes = new Set(
    entries.filter((entry) => entry.kind === 'item' && hasCheckbox(entry)).map(({ parent }) => parent),
  );
  for (const entry of entries) {
    if (entry.box === 'tag' && entry.kind === 'item' && parentsWithCheckboxes.has(entry.parent)) entry.box = 'open';
  }
}
