import type { DoneItem, Item, LineRange, Sections } from '../model';
import { isChecked, splitCheckbox } from '../parse/checkbox';
import { isCovered, splitLineCodes } from '../parse/codes';
import { splitTrailingCommits } from '../parse/references';
import { readSectionItems, type SectionRules } from '../parse/section-reader';
import { findStoredHeading, isDecisionHeading, needsEscape } from './headings';
import { hasUnfinishedClause } from './word-lists';

// Frozen, like `word-lists.ts`. Each line of a new entry is marked so that this parser returns its explicit state.

const storedRules: SectionRules = {
  findHeading: findStoredHeading,
  isDecisionTitle: isDecisionHeading,
  needsEscape,
  startsDoneItem: (text, parent) =>
    readStoredDoneLine({ text, line: 0 }).about.length > 0 && (!parent || readStoredDoneLine(parent).codes.length > 0),
  endsCustomHeading: () => false,
  splitsParagraphs: false,
};

/** Parses the body of a stored entry. */
export function parseStoredSections(lines: readonly string[], range: LineRange, fenced: Uint8Array): Sections {
  const items = readSectionItems(lines, range, fenced, storedRules);
  return { ...items, done: readDoneLines(items.done) };
}

/** A checkbox decides the state. Without one, the line is done unless it has a note or an unfinished clause. */
export function readStoredDoneLine({ text: rawText, line }: Item): DoneItem {
  const { mark: checkboxState, isEmoji, rest: textAfterCheckbox } = splitCheckbox(rawText);
  const { codes: referencedCodes, note, rest } = splitLineCodes(textAfterCheckbox);
  const { words, commits, claims } = splitTrailingCommits(rest);
  const hasNote = note !== undefined && splitTrailingCommits(` ${note}`).commits.length === 0;
  const isNegated = referencedCodes.length > 0 && (hasNote || hasUnfinishedClause(words));
  const isDone = checkboxState === undefined ? !isNegated : isChecked(checkboxState);
  const text = isDone && !isNegated && !isEmoji ? textAfterCheckbox : rawText;
  const summary = hasNote ? `${words} ${note}`.trim() : words;
  return { text, line, about: referencedCodes, codes: isDone ? referencedCodes : [], summary, commits, claims, isDone };
}

/** A line with its own subtasks nested below it is a heading, so it does not complete the block's other subtasks. */
function readDoneLines(items: readonly Item[]): DoneItem[] {
  const lines = items.map(readStoredDoneLine);
  return lines.map((done, index) => {
    const codes = new Set(done.about);
    const isHeading =
      !items[index]?.isNested &&
      items[index + 1]?.isNested &&
      lines[index + 1]?.about.some((code) => !codes.has(code) && isCovered(code, codes));
    return isHeading ? { ...done, text: `[-] ${done.text}`, codes: [], isDone: false } : done;
  });
}
