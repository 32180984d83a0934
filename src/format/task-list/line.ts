import { isChecked } from '../parse/checkbox';

/** A `tag` is a marker such as `[P]` or `[1]`, which counts as a checkbox only in a list that has checkboxes. */
export type TaskCheckboxState = 'open' | 'ticked' | 'tag';

export interface ParsedTaskLine {
  kind: 'heading' | 'item' | 'row' | 'prose';
  /** A heading's level, or else the column where the line starts. */
  depth: number;
  /** Includes the item's number, and excludes its bullet and checkbox. */
  text: string;
  box: TaskCheckboxState | undefined;
  isNumbered: boolean;
}

const listMarker =
  /(?:[-*+](?:\s+|$|(?=\[[ xX]?\]|[【［]\s?[】］]))|[•◦▪]\s*|(\d{1,9}[.)])(?:\s+|(?=\[[ xX]\]))|(\d{1,9}[、．）])\s*)[\s>]*/y;
const leadingCheckbox =
  /^((?:[A-Z]{0,4}-?\d[\d.]{0,20}[:)]?\s+)?)(\*\*|~~|`)?(?:\\?\[\s{0,3}([^\s\]\\]{1,2}|wip|todo|doing|blocked|)\s{0,3}\\?\]|([☐□⬜🔲☑☒])\ufe0f?)/iu;
const fullWidthCheckbox = /^[【［]\s{0,3}([xXｘＸ✓✔√]?)\s{0,3}[】］]/;
const laterOpenCheckbox = /\s(?:\[ \]|[【［]\s[】］]|☐)(?:\s|$)/;
// Kiro's marker for an optional task, directly after the checkbox.
const optionalMarker = /^\\?\*\s/;
const trailingCheckbox = /\s\[([ xX~-])\]$/;

export function readLine(line: string, isInTable = false): ParsedTaskLine {
  const indentation = /^[\s>]*/.exec(line)?.[0] ?? '';
  const depth = indentation.replace(/> ?/g, '').replaceAll('\t', '    ').length;
  const { rest, number, isListed } = stripListMarkers(line.slice(indentation.length).trimEnd());
  const hashes = /^#{1,6}(?:\s+|$)/.exec(rest)?.[0];
  if (hashes && !isListed) return readHeading(rest.slice(hashes.length), hashes.trim().length);
  if (!isListed && (rest.startsWith('|') || (isInTable && rest.includes('|')))) return readRow(rest, depth);

  const { box, text } = splitTaskCheckbox(rest.slice(hashes?.length ?? 0));
  // Without a bullet, `[];` is code and `[a]: …` is a link definition.
  if (!isListed && (box === 'tag' || !box || !/^(?!:).*[\p{L}\p{N}]/su.test(text)))
    return { kind: 'prose', depth, text: rest, box: undefined, isNumbered: false };
  const numbered = text && number ? `${number} ${text}` : text;
  return { kind: 'item', depth, text: numbered, box, isNumbered: number !== undefined };
}

function stripListMarkers(text: string): { rest: string; number: string | undefined; isListed: boolean } {
  let end = 0;
  let number: string | undefined;
  listMarker.lastIndex = 0;
  for (let marker = listMarker.exec(text); marker; marker = listMarker.exec(text)) {
    end = listMarker.lastIndex;
    number = marker[1] ?? marker[2] ?? number;
  }
  return { rest: text.slice(end), number, isListed: end > 0 };
}

export function readHeading(rawText: string, level: number): ParsedTaskLine {
  const title = rawText.replace(/\s#{1,6}$/, '').trim();
  const leading = splitTaskCheckbox(title.replace(/^[-*] (?=\[)/, ''));
  const trailing = leading.box ? null : trailingCheckbox.exec(title);
  const { box, text } = trailing
    ? { box: parseCheckboxState(trailing[1] ?? ''), text: title.slice(0, trailing.index) }
    : leading;
  return { kind: 'heading', depth: level, text: text.trim(), box, isNumbered: false };
}

function readRow(rawText: string, depth: number): ParsedTaskLine {
  const cells = rawText.split(/(?<!\\)\|/).map((rawCell) => {
    const cell = rawCell.trim().replace(/^[-*] (?=\[)/, '');
    // Tables also list types and defaults, such as `[]` and `[a]`.
    return /^`?\[(?:\]|[a-wyz])/.test(cell) ? { box: undefined, text: cell } : splitTaskCheckbox(cell);
  });
  const box = (['open', 'ticked'] as const).find((expected) => cells.some((cell) => cell.box === expected));
  const texts = cells.map(({ text }) => text).filter(Boolean);
  return { kind: 'row', depth, text: texts.join(' — '), box, isNumbered: false };
}

function splitTaskCheckbox(rawText: string): { box: TaskCheckboxState | undefined; text: string } {
  const normalized = rawText.replace(fullWidthCheckbox, (_, tick) => (tick ? '[x]' : '[ ]'));
  const match = leadingCheckbox.exec(normalized);
  if (!match) return { box: undefined, text: rawText };
  const { 0: matchedText, 1: number = '', 2: emphasis = '', 3: mark, 4: symbol = '' } = match;
  const after = normalized.slice(matchedText.length);
  const isClosed = after.startsWith(emphasis);
  const box = parseCheckboxState(mark ?? symbol);
  const isCode = emphasis === '`' && !isClosed;
  const isLink = Boolean(mark) && /^\([^\s()]*\)/.test(after);
  const isWord = /[a-wyz\d]/i.test(mark ?? '') && /^[\w[]/.test(after);
  if (isCode || isLink || isWord) return { box: undefined, text: rawText };
  if (box === 'tag') return { box, text: rawText };
  // A partly completed line keeps both checkboxes in its text, to show which part remains.
  if (box === 'ticked' && laterOpenCheckbox.test(after.replace(/`[^`]*`/g, '`'))) return { box: 'open', text: rawText };
  if (!emphasis && optionalMarker.test(after))
    return { box, text: `${number}${after.replace(optionalMarker, '').trim()} (optional)` };
  const text = isClosed ? after.slice(emphasis.length).trim() : emphasis + after.trim();
  return { box, text: (number + text).trim() };
}

function parseCheckboxState(mark: string): TaskCheckboxState {
  if (/[\p{L}\p{N}]/u.test(mark) && !/^(?:\p{Ll}|[xX]{1,2})$/u.test(mark)) return 'tag';
  return mark === '☒' || isChecked(mark) ? 'ticked' : 'open';
}

export function parseStatusCheckbox(text: string): TaskCheckboxState | undefined {
  const mark = /^\*{0,2}status[*:\s]{1,6}\[([ x~-])\]/i.exec(text)?.[1];
  return mark ? parseCheckboxState(mark) : undefined;
}

/** Returns true for a horizontal rule, a heading underline or a table's delimiter row. */
export function isDivider(line: string): boolean {
  return /^[\s>]*[-=*_|:][-=*_|:\s]*$/.test(line);
}
