import type { SectionName } from '../model';
import { classifyLineBelow, parseHeadingSyntax, type CustomHeading, type LineContext } from '../parse/section-reader';
import { hasNegation, hasUnfinishedClause } from './word-lists';

// Frozen, like `word-lists.ts`.

const maxTitleWords = 5;

/**
 * Parses a custom heading, such as `## Not done`, `Remaining:` or `- Still open:`. `text` excludes the bullet. A line
 * that could also be an item is a heading only if it describes unfinished work.
 */
export function findStoredHeading(
  text: string,
  { section, isBullet, isFirst, below }: LineContext,
): CustomHeading | undefined {
  const syntax = parseHeadingSyntax(text, below);
  if (!syntax) return undefined;
  const { heading, isMarked, rawTitle: title } = syntax;
  const { rest } = heading;
  const isUnderlined = below === 'underline';
  // State is prose and may contain headings. Only a heading that introduces decisions is extracted from it.
  if (section === 'state')
    return (isMarked || (below === 'list' && !rest)) && isDecisionHeading(title) ? heading : undefined;
  if (!isBullet && (isMarked || isUnderlined)) return heading;
  // Decisions and deviations are free text, whose items often start with a label.
  if (section === 'decisions' || section === 'deviations') return undefined;
  if (section === 'done' && text.split(' ').length <= maxTitleWords && hasUnfinishedClause(text) && !title)
    return { title: text, rest };
  // A line of any length between two lists is the heading of the second.
  if (!isBullet && !isFirst && below === 'list' && !rest && (/[:：]$/.test(text) || isUnmarkedHeading(text)))
    return { title: text.replace(/[:：]$/, ''), rest };
  if (!title || title.split(' ').length > maxTitleWords) return undefined;
  if (section === 'done' && isBullet && rest && title.includes(' ') && isRejection(title)) return undefined;
  const isUnfinishedTitle = section === 'done' && hasUnfinishedClause(title);
  if (isUnfinishedTitle || isRejection(title)) return heading;
  if (section === 'next' && isStep(title, isBullet && below === 'nested list')) return undefined;
  if (isFirst && (section !== 'done' || rest)) return undefined;
  return !rest || (!isBullet && /^\p{Lu}/u.test(title)) ? heading : undefined;
}

/** Matches `Left for next session`. An item's continuation line starts in lower case or ends with a period. */
function isUnmarkedHeading(text: string): boolean {
  return /^[*_]?[A-Z].*[^.]$/.test(text) && hasNegation(text);
}

/** Returns true if `title` starts with a sequence word such as `Then`, or has children and no negation. */
function isStep(title: string, hasChildren: boolean): boolean {
  const sequenceWordPattern = /^(?:first|second|third|then|after\w*|finally|lastly|steps?|primero|luego|después)\b/i;
  return sequenceWordPattern.test(title) || (hasChildren && !hasNegation(title));
}

function isRejection(text: string): boolean {
  return /\b(?:reject|ruled out|discarded|descart|rechaz)/i.test(text);
}

const abandonedApproachPattern =
  /\b(?:alternativ|dead.ends?\b|tried\b|attempts\b|why not\b|(?:didn.t|did not) work|no funcion)/i;

/** Returns true if `title` introduces decisions or rejected approaches. Pending decisions do not count. */
export function isDecisionHeading(title: string): boolean {
  if (isRejection(title) || abandonedApproachPattern.test(title)) return true;
  return (
    /\b(?:decisi[oó]n|choices|trade-?offs)/i.test(title) &&
    !hasNegation(title) &&
    !/\b(?:open|needed|to|abiertas?|por)\b/i.test(title)
  );
}

/** Returns true if `line`, the first line of a list item, would parse as a heading without a leading backslash. */
export function needsEscape(line: string, section: SectionName, lineBelow = ''): boolean {
  return (
    findStoredHeading(line, { section, isBullet: true, isFirst: false, below: classifyLineBelow(lineBelow) }) !==
    undefined
  );
}
