import { unescapeProse } from '../edit/escaping';
import type { Item, LineRange, SectionName } from '../model';
import { parseLeadingCodes } from './codes';
import { isPlaceholder } from './placeholders';
import { parseSectionLabel } from './sections';

export const bulletPattern = /^(\s*)(?:[-*+•]|\d{1,4}[.)])(?:\s+|$)/;
const underline = /^(?:-{3,}|={3,})\s*$/;
const markedHeading =
  /^(?:#{1,6}\s+(.+?)[#\s]*|(?:\*\*|__)([^*_]{1,60}?)(?:[:：](?:\*\*|__)\s*(.*)|(?:\*\*|__)(?:\s?[:：]\s*(.*))?))$/s;
const plainHeading = /^([^\s\\:：`][^:：`]{1,40})[:：](?:\s+(.*))?$/s;

export interface LineContext {
  section: SectionName;
  isBullet: boolean;
  /** True if the section has no item yet. */
  isFirst: boolean;
  below?: 'underline' | 'list' | 'nested list' | undefined;
}

/** A heading that is not a section label, such as `## Not done`. `rest` is the text after it on its line. */
export interface CustomHeading {
  title: string;
  rest: string;
}

/** The rules in which a draft and a stored entry differ. Each `text` is a line without its bullet. */
export interface SectionRules {
  findHeading: (text: string, context: LineContext) => CustomHeading | undefined;
  isDecisionTitle: (title: string) => boolean;
  /** Returns true if a leading backslash before `text` is an escape. */
  needsEscape: (text: string, section: SectionName) => boolean;
  /** Returns true if `text` is a separate Done item, although it is nested under `parent` or has no bullet. */
  startsDoneItem: (text: string, parent: Item | undefined) => boolean;
  /** Returns true if `text` is a Done item even under a custom heading. */
  endsCustomHeading: (text: string) => boolean;
  /** If true, an unindented paragraph after a list is a separate item. */
  splitsParagraphs: boolean;
}

/** Splits `text` as a heading. Returns undefined if it starts with a code, a checkbox or an escape. */
export function parseHeadingSyntax(
  text: string,
  below: LineContext['below'],
): { heading: CustomHeading; rawTitle: string; isMarked: boolean } | undefined {
  if (parseLeadingCodes(text).codes.length > 0 || /^[[\\]/.test(text)) return undefined;
  const marked = markedHeading.exec(text);
  const [, rawTitle = below === 'underline' ? text : '', rest = ''] = marked
    ? [text, marked[1] ?? marked[2], marked[3] ?? marked[4]]
    : (plainHeading.exec(text) ?? []);
  return { heading: { title: rawTitle.replace(/^[*_]+|[*_:：]+$/g, ''), rest }, rawTitle, isMarked: marked !== null };
}

export function classifyLineBelow(line: string): LineContext['below'] {
  if (underline.test(line)) return 'underline';
  const indent = bulletPattern.exec(line)?.[1];
  return indent === undefined ? undefined : indent ? 'nested list' : 'list';
}

/** Consumes an entry's lines in order, and assigns each to an item. */
class SectionReader {
  readonly items: Record<SectionName, Item[]> = {
    state: [],
    done: [],
    decisions: [],
    deviations: [],
    next: [],
    references: [],
  };
  readonly labelled = new Set<SectionName>();
  private section: SectionName = 'state';
  private hasBulletedLabel = false;
  private item: Item | undefined;
  private itemIndent = Infinity;
  /** Set while under a custom heading. If `hasOwnList`, the heading is a bullet and ends with its nested list. */
  private customHeading: { indent: number; hasOwnList: boolean } | undefined;
  private pendingNewlines = '';
  private isInList = false;

  constructor(private readonly rules: SectionRules) {}

  read(rawLine: string, line: number, inFence: boolean, lineBelow: string): void {
    const label = rawLine && !inFence ? this.parseLabel(rawLine) : undefined;
    if (label) this.openSection(label.name, bulletPattern.test(rawLine));
    const text = label ? label.rest : rawLine;
    if (!text) return void (this.pendingNewlines += '\n');

    const bulletMatch = this.section === 'state' || inFence ? null : bulletPattern.exec(text);
    const indent = label ? 0 : text.search(/\S/);
    const body = text.slice(bulletMatch?.[0].length ?? 0);
    if (this.customHeading?.hasOwnList && bulletMatch && indent <= this.customHeading.indent)
      [this.customHeading, this.item] = [undefined, undefined];
    if (this.customHeading && this.section === 'done' && !inFence && this.rules.endsCustomHeading(body))
      this.closeCustomHeading();
    const isOutermost =
      !label && !inFence && (bulletMatch ? !this.customHeading && indent < this.itemIndent + 2 : indent === 0);
    const isFirst = this.items[this.section].length === 0;
    const heading = isOutermost
      ? this.rules.findHeading(body, {
          section: this.section,
          isBullet: Boolean(bulletMatch),
          isFirst,
          below: classifyLineBelow(lineBelow),
        })
      : undefined;

    if (heading) this.openCustomHeading(heading, line, bulletMatch ? indent : -1);
    else if (
      this.rules.splitsParagraphs &&
      this.isInList &&
      this.pendingNewlines &&
      indent === 0 &&
      !bulletMatch &&
      !inFence
    )
      this.startParagraph(text, line);
    else if (this.customHeading) this.continueCustomHeading(text, indent, inFence);
    else if (this.item && !this.startsItem(body, bulletMatch ? indent : undefined))
      this.continueItem(this.item, text, inFence);
    else this.startItem(inFence ? text : this.unescapeItem(body), line, bulletMatch ? indent : Infinity);
    this.pendingNewlines = '';
    this.isInList = bulletMatch !== null || (this.isInList && !heading);
  }

  /** In Decisions or Deviations, a line such as `**State:** Redux` may be an item and not a label. */
  private parseLabel(text: string): ReturnType<typeof parseSectionLabel> {
    const label = parseSectionLabel(text);
    if (!label?.rest || (this.section !== 'decisions' && this.section !== 'deviations')) return label;
    const isItem = this.labelled.has(label.name) || (bulletPattern.test(text) && !this.hasBulletedLabel);
    return isItem && label.name !== this.section ? undefined : label;
  }

  private openSection(section: SectionName, isBulleted: boolean): void {
    this.labelled.add(section);
    this.isInList = false;
    [this.section, this.hasBulletedLabel] = [section, isBulleted];
    [this.item, this.customHeading, this.itemIndent] = [undefined, undefined, Infinity];
  }

  /** Adds a custom heading and its text to Deviations or Decisions, so that it is not part of Done or Next. */
  private openCustomHeading({ title, rest }: CustomHeading, line: number, indent: number): void {
    const logsCommits = this.section === 'done' || this.section === 'references';
    this.item = { text: `${title}:${rest && ` ${rest}`}`, line, ...(logsCommits && { logsCommits }) };
    this.items[this.section === 'decisions' || this.rules.isDecisionTitle(title) ? 'decisions' : 'deviations'].push(
      this.item,
    );
    // A bullet with inline text includes only its nested list, and not the bullets that follow it.
    this.customHeading = { indent, hasOwnList: indent >= 0 && rest !== '' };
  }

  /** A heading with no body only grouped Done items, so it is moved back to Done. */
  private closeCustomHeading(): void {
    if (this.items.deviations.at(-1) === this.item && /^.*:$/.test(this.item?.text ?? ''))
      this.items.done.push(...this.items.deviations.splice(-1));
    [this.customHeading, this.item] = [undefined, undefined];
  }

  /** The paragraph goes in the same section as the item before it. */
  private startParagraph(text: string, line: number): void {
    const items = Object.values(this.items).find((list) => list.at(-1) === this.item) ?? this.items[this.section];
    items.push((this.item = { text: unescapeProse(text), line }));
    this.isInList = false;
  }

  private continueCustomHeading(text: string, indent: number, inFence: boolean): void {
    if (!this.customHeading || !this.item || underline.test(text)) return;
    this.customHeading.hasOwnList ||=
      this.customHeading.indent >= 0 && indent > this.customHeading.indent && !this.item.text.includes('\n');
    this.continueItem(this.item, text, inFence);
  }

  private startsItem(body: string, bulletIndent: number | undefined): boolean {
    if (bulletIndent !== undefined && bulletIndent < this.itemIndent + 2) return true;
    if (this.section !== 'done' || (bulletIndent === undefined && this.itemIndent !== Infinity)) return false;
    const parent = bulletIndent === undefined ? undefined : this.items.done.findLast(({ isNested }) => !isNested);
    return this.rules.startsDoneItem(body, parent);
  }

  private unescapeItem(text: string): string {
    return text.startsWith('\\') && this.rules.needsEscape(text.slice(1), this.section)
      ? text.slice(1)
      : unescapeProse(text);
  }

  private startItem(text: string, line: number, indent: number): void {
    const isNested = indent !== Infinity && indent >= this.itemIndent + 2;
    this.itemIndent = Math.min(this.itemIndent, indent);
    this.item = {
      text: this.section === 'done' ? text : text.replace(/^\[[xX]\]\s+/, ''),
      line,
      ...(isNested && { isNested }),
    };
    this.items[this.section].push(this.item);
  }

  private continueItem(item: Item, text: string, inFence: boolean): void {
    const dedented = this.section === 'state' ? text : text.replace(/^(?: {1,2}|\t)/, '');
    item.text += `${item.text ? `${this.pendingNewlines}\n` : ''}${inFence ? dedented : unescapeProse(dedented)}`;
  }
}

/** Splits `range` into items by section, without placeholders. Text above the first label belongs to `state`. */
export function readSectionItems(
  lines: readonly string[],
  range: LineRange,
  fenced: Uint8Array,
  rules: SectionRules,
): Record<SectionName, Item[]> {
  const reader = new SectionReader(rules);
  for (let line = range.line; line <= range.endLine; line++) {
    const getLine = (index: number): string => (index < range.endLine && lines[index]) || '';
    // A blank line may separate a heading from its list, but not from its underline.
    const lineBelow = getLine(line) || (underline.test(getLine(line + 1)) ? '' : getLine(line + 1));
    reader.read((lines[line - 1] ?? '').trimEnd(), line, fenced[line - 1] === 1, lineBelow);
  }
  const { items } = reader;
  const removePlaceholders = (list: Item[]): Item[] => list.filter(({ text }) => !isPlaceholder(text));
  return {
    state: items.state,
    done: removePlaceholders(items.done),
    decisions: removePlaceholders(items.decisions),
    deviations: removePlaceholders(items.deviations),
    next: removePlaceholders(items.next),
    references: removePlaceholders(items.references),
  };
}
