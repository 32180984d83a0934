import type { Item, SectionName } from '../model';
import { isChecked, splitCheckbox } from '../parse/checkbox';
import { parseCodeList, splitLineCodes } from '../parse/codes';
import { isRejectionLabel } from '../parse/decision-lines';
import { computeFenceMask } from '../parse/fences';
import { splitTrailingCommits } from '../parse/references';
import {
  parseHeadingSyntax,
  readSectionItems,
  type CustomHeading,
  type LineContext,
  type SectionRules,
} from '../parse/section-reader';
import { isDecisionHeading, needsEscape } from '../stored/headings';

/** A line of a draft's Done section. Its state is its checkbox alone. `text` excludes the checkbox. */
export interface DraftDoneLine extends Item {
  checkbox: 'checked' | 'unchecked' | undefined;
  /** The codes that the line starts with. */
  codes: string[];
  /** `text` without its codes and trailing commit ids. */
  summary: string;
  /** The trailing commit ids that the line claims as its own commits. */
  claims: string[];
}

export type DraftSections = Record<Exclude<SectionName, 'done'>, Item[]> & { done: DraftDoneLine[] };

const maxCodeListWords = 20;

const draftRules: SectionRules = {
  findHeading: findDraftHeading,
  isDecisionTitle: isDecisionHeading,
  needsEscape,
  splitsParagraphs: true,
  startsDoneItem: (text) => parseDraftDoneLine({ text, line: 0 }).codes.length > 0,
  endsCustomHeading: (text) => {
    const { checkbox, codes } = parseDraftDoneLine({ text, line: 0 });
    return checkbox === 'checked' && codes.length > 0;
  },
};

export function parseDraftSections(lines: readonly string[]): DraftSections {
  const fenced = computeFenceMask(lines);
  const items = readSectionItems(joinComments(lines, fenced), { line: 1, endLine: lines.length }, fenced, draftRules);
  return { ...items, done: items.done.map(parseDraftDoneLine) };
}

/** Moves each multi-line HTML comment onto its first line, so that no checkbox or label in it is read. */
function joinComments(lines: readonly string[], fenced: Uint8Array): string[] {
  const result = [...lines];
  let start: number | undefined;
  for (const [index, line] of lines.entries()) {
    if (fenced[index]) start = undefined;
    else if (start === undefined && /^\s*<!--(?!.*-->)/.test(line)) start = index;
    else if (start !== undefined && line.includes('-->')) {
      result.fill('', start, index + 1)[start] = lines.slice(start, index + 1).join(' ');
      start = undefined;
    }
  }
  return result;
}

function parseDraftDoneLine({ text: rawText, line }: Item): DraftDoneLine {
  const { mark: checkboxState, rest: textAfterCheckbox } = splitCheckbox(rawText);
  const text = checkboxState === undefined ? textAfterCheckbox : insertCodeSeparator(textAfterCheckbox);
  const { codes, rest } = splitLineCodes(text);
  const { words: summary, claims } = splitTrailingCommits(rest);
  const checkbox = checkboxState === undefined ? undefined : isChecked(checkboxState) ? 'checked' : 'unchecked';
  return { text, line, checkbox, codes, summary, claims };
}

/** Turns `A1 made it` into `A1: made it`. Only subtask codes qualify, because `A` is also a word. */
function insertCodeSeparator(text: string): string {
  if (splitLineCodes(text).codes.length > 0) return text;
  const wordEnds = [...text.slice(0, 200).matchAll(/\S(?=\s)/g)]
    .slice(0, maxCodeListWords)
    .map(({ index }) => index + 1);
  const listEnd = wordEnds.findLast((end) =>
    parseCodeList(text.slice(0, end).replace(/^(\*\*|`)(.+)\1$/, '$2'))?.every((code) => /\d/.test(code)),
  );
  return listEnd === undefined ? text : `${text.slice(0, listEnd)}:${text.slice(listEnd)}`;
}

/** A heading is recognised by its Markdown syntax, or by a label that introduces decisions. */
function findDraftHeading(text: string, { section, isBullet, isFirst, below }: LineContext): CustomHeading | undefined {
  const syntax = parseHeadingSyntax(text, below);
  if (!syntax) return undefined;
  const { heading, isMarked } = syntax;
  const isListTitle = below === 'list' && !heading.rest;
  if (section === 'state') return (isMarked || isListTitle) && isDecisionHeading(heading.title) ? heading : undefined;
  if (!isBullet && (isMarked || below === 'underline')) return heading;
  if (section === 'decisions' || section === 'deviations') return undefined;
  if (!isBullet && !isFirst && isListTitle && /[:：]$/.test(text)) return { title: text.slice(0, -1), rest: '' };
  return isRejectionLabel(heading.title) ? heading : undefined;
}
