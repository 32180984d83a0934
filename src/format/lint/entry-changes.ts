import { insertLinesAbove, isBlank, replaceLines, sliceLines } from '../lines';
import type { Binnacle, Entry, LineEdit, LineRange } from '../model';
import { isClosed } from '../progress';
import { extendOverSplitSections, getNormalizedLines, getNormalizedText } from './normalized-text';
import type { LintFinding } from './rules';

/**
 * Returns the immutable entries. The newest may be incomplete, so it is included only if it has no commit placeholder
 * and either `read_until_line` is current, or it has a Next section and its session is checked.
 */
function getImmutableEntries(binnacle: Binnacle): Entry[] {
  const { entries, frontmatter, cursor } = binnacle;
  const [newest] = entries;
  if (!newest) return [];
  const isSessionChecked = !newest.recovered && newest.session !== undefined && isClosed(binnacle, newest.session);
  const isCursorCurrent = frontmatter?.fields.get('read_until_line')?.value === String(cursor);
  const hasShaPlaceholder = newest.sections.done.some(({ text }) => /[-–—]\s<[\w ]{3,20}>$/.test(text.slice(-30)));
  return entries.slice(
    !hasShaPlaceholder && (isCursorCurrent || (isSessionChecked && newest.sections.next.length > 0)) ? 0 : 1,
  );
}

/** Maps each of `entries` to the entry of `after` that has the same normalized text, if there is one. */
function matchUnchangedEntries(before: Binnacle, entries: readonly Entry[], after: Binnacle): Map<Entry, Entry> {
  const pairs = new Map<Entry, Entry>();
  // Fast path: most entries are unchanged, so first compare line by line with the entry that has the same header.
  const byHeader = new Map(after.entries.map((entry) => [after.lines[entry.line - 1], entry]));
  const unpaired = new Set(after.entries);
  const moved = entries.filter((original) => {
    const candidate = byHeader.get(before.lines[original.line - 1]);
    if (!candidate || !hasSameLines(before, original, after, candidate) || !unpaired.delete(candidate)) return true;
    pairs.set(original, candidate);
    return false;
  });
  if (moved.length === 0) return pairs;

  const byNormalizedText = new Map<string, Entry[]>();
  for (const entry of unpaired) {
    const key = getNormalizedText(after, entry);
    if (!byNormalizedText.get(key)?.push(entry)) byNormalizedText.set(key, [entry]);
  }
  for (const original of moved.reverse()) {
    const counterpart = byNormalizedText.get(getNormalizedText(before, original))?.pop();
    if (counterpart) pairs.set(original, counterpart);
  }
  return pairs;
}

function hasSameLines(before: Binnacle, original: Entry, after: Binnacle, candidate: Entry): boolean {
  if (original.endLine - original.line !== candidate.endLine - candidate.line) return false;
  for (let offset = 0; original.line + offset <= original.endLine; offset++) {
    if (before.lines[original.line - 1 + offset] !== after.lines[candidate.line - 1 + offset]) return false;
  }
  return true;
}

/** Returns the entries that `after` adds, or undefined unless the entries of `before` are byte-identical in it. */
export function findAddedEntries(before: Binnacle, after: Binnacle): Entry[] | undefined {
  const addedCount = after.entries.length - before.entries.length;
  const [newest, counterpart] = [before.entries[0], after.entries[addedCount]];
  if (!newest) return after.entries;
  const start = before.text.indexOf(`\n${before.lines[newest.line - 1] ?? ''}`);
  const hasSameLength = counterpart && before.lines.length - newest.line === after.lines.length - counterpart.line;
  return hasSameLength && after.text.endsWith(before.text.slice(start))
    ? after.entries.slice(0, addedCount)
    : undefined;
}

/** Returns a finding, with a reverting fix, for each immutable entry of `before` that `after` edited or deleted. */
export function findChangedEntries(before: Binnacle, after: Binnacle): LintFinding[] {
  if (findAddedEntries(before, after)) return [];
  const immutableEntries = getImmutableEntries(before);
  const unchanged = matchUnchangedEntries(before, immutableEntries, after);
  if (unchanged.size === immutableEntries.length) return [];
  const paired = new Set(unchanged.values());
  const unmatched = new Set(after.entries.filter((entry) => !paired.has(entry)).reverse());

  const findings: LintFinding[] = [];
  let olderLine: number | undefined;
  for (const original of immutableEntries.toReversed()) {
    const lastLine = (olderLine ?? after.lines.length + 1) - 1;
    const edited = unchanged.has(original) ? undefined : findEditedRange(before, original, after, unmatched, lastLine);
    if (!unchanged.has(original)) findings.push(createRevertFinding(before, original, after, edited, olderLine));
    olderLine = (unchanged.get(original) ?? edited)?.line ?? olderLine;
  }
  return findings.reverse();
}

function createRevertFinding(
  before: Binnacle,
  original: Entry,
  after: Binnacle,
  edited: LineRange | undefined,
  olderLine: number | undefined,
): LintFinding {
  const originalLines = sliceLines(before.lines, original);
  const edit = edited ? replaceLines(edited, originalLines) : createReinsertEdit(after, olderLine, originalLines);
  return {
    code: edited ? 'entry-edited' : 'entry-deleted',
    subject: original.id,
    line: Math.min(edit.line, after.lines.length),
    message: edited
      ? `Entry ${original.id} was edited. Written entries never change: correct them in a new one.`
      : `Entry ${original.id} was deleted. A copy is kept.`,
    severity: 'error',
    fix: { title: `Put entry ${original.id} back`, edits: [edit] },
  };
}

/**
 * Returns the range of `after` that holds the edited `original`, and removes its entries from `unmatched`. Matches by
 * id, or else by the body under a different or missing header.
 */
function findEditedRange(
  before: Binnacle,
  original: Entry,
  after: Binnacle,
  unmatched: Set<Entry>,
  lastLine: number,
): LineRange | undefined {
  const normalizeBody = (binnacle: Binnacle, { line, endLine }: LineRange): string =>
    getNormalizedText(binnacle, { line: line + 1, endLine });
  const nearest: Entry[] = [];
  for (const entry of unmatched) if (nearest.push(entry) === 20) break;
  const entry =
    nearest.find(({ id }) => id === original.id) ??
    nearest.slice(0, 1).find((each) => normalizeBody(after, each) === normalizeBody(before, original));
  if (!entry) return findHeaderlessRange(before, original, after, lastLine);

  const fullRange = extendOverSplitSections(before, original, after, entry, lastLine);
  for (const each of nearest) if (each.line >= fullRange.line && each.line <= fullRange.endLine) unmatched.delete(each);
  return fullRange;
}

/** Finds `original` without a valid header: lines up to `lastLine`, in no entry, that match at least half of it. */
function findHeaderlessRange(
  before: Binnacle,
  original: Entry,
  after: Binnacle,
  lastLine: number,
): LineRange | undefined {
  const previousEndLine =
    after.entries.findLast(({ line }) => line <= lastLine)?.endLine ?? after.entriesHeadingLine ?? lastLine;
  const orphanLines = getNormalizedLines(after, { line: previousEndLine + 1, endLine: lastLine });
  if (orphanLines.length === 0) return undefined;
  const originalTexts = new Set(getNormalizedLines(before, original).map(({ words }) => words));
  const found = orphanLines.filter(({ words }) => originalTexts.has(words));
  const [first, last] = [found[0], found.at(-1)];
  if (!first || !last || found.length * 2 < originalTexts.size) return undefined;
  const header = orphanLines[orphanLines.indexOf(first) - 1];
  const isMalformedHeader = header && !before.lines.includes(after.lines[header.line - 1] ?? '');
  return { line: isMalformedHeader ? header.line : first.line, endLine: last.line };
}

function createReinsertEdit(
  after: Binnacle,
  olderLine: number | undefined,
  originalLines: readonly string[],
): LineEdit {
  if (olderLine) return insertLinesAbove(olderLine, [...originalLines, '']);
  const last = after.entries.at(-1)?.endLine;
  let line = last ? last + 1 : (after.insertionLine ?? after.lines.length + 1);
  while (line > 2 && isBlank(after.lines[line - 2])) line--;
  return insertLinesAbove(line, ['', ...originalLines]);
}
