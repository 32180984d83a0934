import { formatCount } from '../../common/strings';
import { collectAncestors, hasCheckbox, isItemOrRow, isSection, type Outline, type OutlineEntry } from './outline';
import type { Task } from './tasks';

const noCheckboxReason = 'no box, kept in the plan’s file';

// A node is reported under the first reason that matches it.
const reasons: [noun: string, why: string, fits: (entry: OutlineEntry) => boolean][] = [
  ['box', 'in a code fence, so an example', (entry) => entry.kind === 'code' && hasCheckboxSyntax(entry)],
  ['box', 'in a comment or the frontmatter', (entry) => !hasCheckbox(entry) && hasCheckboxSyntax(entry)],
  ['box', 'no text', hasCheckbox],
  ['item', 'a tag such as [P] in place of a box', (entry) => entry.kind === 'item' && entry.box === 'tag'],
  ['numbered item', noCheckboxReason, (entry) => entry.kind === 'item' && entry.isNumbered],
  ['plain bullet', noCheckboxReason, ({ kind }) => kind === 'item'],
  ['table row', noCheckboxReason, isItemOrRow],
  ['heading', 'no task below, kept in the plan’s file', ({ kind }) => kind === 'heading'],
  ['line', 'prose or code, kept in the plan’s file', ({ kind }) => kind !== 'frontmatter' && kind !== 'comment'],
];

function hasCheckboxSyntax({ box }: OutlineEntry): boolean {
  return box === 'open' || box === 'ticked';
}

/** Returns messages that state which lines of the file were omitted from its draft, and why. */
export function describeSkippedLines(
  { entries, unclosedFences }: Outline,
  tasks: readonly Task[],
  title?: OutlineEntry,
): string[] {
  const taskEntries = new Set(tasks.map(({ entry }) => entry));
  const ancestors = collectAncestors(taskEntries);
  const isTitle = (entry: OutlineEntry): boolean =>
    entry === title || (ancestors.has(entry) && (!entry.parent || isSection(entry.parent) || isSection(entry)));
  const lines = reasons.map((): number[] => []);
  for (const entry of entries) {
    if (!taskEntries.has(entry) && !isTitle(entry))
      lines[reasons.findIndex(([, , matches]) => matches(entry))]?.push(entry.line);
  }
  return [
    ...describeSkippedDoneTasks(tasks),
    ...reasons.flatMap(([noun, reason], index) => formatSkipMessage(noun, reason, lines[index] ?? [])),
    ...(unclosedFences.length > 0
      ? [`A code fence is never closed (${formatLineRanges(unclosedFences)}), so what follows it was read as the plan.`]
      : []),
  ];
}

export function describeSkippedDoneTasks(tasks: readonly Task[]): string[] {
  const lines = tasks.filter(({ done }) => done).map(({ entry }) => entry.line);
  return formatSkipMessage('ticked item', 'already done', lines);
}

function formatSkipMessage(noun: string, reason: string, lines: readonly number[]): string[] {
  const countText = formatCount(lines.length, noun, noun === 'box' ? 'boxes' : undefined);
  return lines.length > 0 ? [`Left out ${countText} (${formatLineRanges(lines)}): ${reason}.`] : [];
}

function formatLineRanges(lines: readonly number[]): string {
  const ranges: [first: number, last: number][] = [];
  for (const line of lines) {
    const range = ranges.at(-1);
    if (range?.[1] === line - 1) range[1] = line;
    else ranges.push([line, line]);
  }
  const formattedRanges = ranges
    .slice(0, 6)
    .map(([first, last]) => (first === last ? String(first) : `${first}–${last}`));
  return `${lines.length === 1 ? 'line' : 'lines'} ${formattedRanges.join(', ')}${ranges.length > formattedRanges.length ? ', …' : ''}`;
}
