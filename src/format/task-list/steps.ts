import { hasChangeVerb, hasStepName } from './headings';
import { collectAncestors, isItemOrRow, isSection, type OutlineEntry } from './outline';
import type { SectionContext, SectionContextMap } from './section-context';

type EntryWithContext = [OutlineEntry, SectionContext];
type StepPredicate = (entry: OutlineEntry, context: SectionContext, outer: SectionContext | undefined) => boolean;

const isNamedStep: StepPredicate = (entry, { role, zone, isDetail, isInStep }, outer) => {
  if (zone === 'files' || (zone === 'check' && isDetail && !role)) return false;
  if (role === 'step' || role === 'phase' || role === 'numbered') return true;
  if (entry.kind === 'heading')
    return outer?.zone === 'work' && !isDetail && (role === 'other' || (role === 'check' && !isInStep));
  if (entry.kind === 'row') return /^(?:\S{1,3} — )?(?:tasks?|steps?)\b/i.test(entry.parent?.text ?? '');
  if (entry.kind !== 'item' && entry.kind !== 'prose') return false;
  return entry.isNumbered || hasStepName(entry.text) || (entry.kind === 'item' && zone !== 'other' && !isDetail);
};
const isFileToChange: StepPredicate = (entry, { zone, role }) =>
  zone === 'files' && (isItemOrRow(entry) || (entry.kind === 'heading' && role === 'other'));
const isBullet: StepPredicate = ({ kind }) => kind === 'item';
const isWorkInProse: StepPredicate = ({ kind }, { role }) => kind === 'heading' && role === 'work';

/**
 * Returns the steps that need no checkbox: the matches of the first predicate that finds work, the verification steps,
 * and the results of `findUnclassifiedSteps`.
 */
export function findOutlineSteps(contexts: SectionContextMap): OutlineEntry[] {
  const eligible = [...contexts].filter(([{ text }, { zone, isInItem }]) => text && zone !== 'background' && !isInItem);
  let found: EntryWithContext[] = [];
  for (const predicate of [isNamedStep, isFileToChange, isBullet, isWorkInProse]) {
    found = eligible.filter(([entry, context]) =>
      (context.zone === 'check' ? isNamedStep : predicate)(entry, context, entry.parent && contexts.get(entry.parent)),
    );
    if (found.some(([, { zone }]) => zone !== 'check')) break;
  }
  const steps = [...found.map(([entry]) => entry), ...findUnclassifiedSteps(eligible, found)];
  // A heading with steps below it is their block's title.
  const ancestors = collectAncestors(steps);
  return steps.filter((entry) => !isSection(entry) || !ancestors.has(entry)).sort((a, b) => a.line - b.line);
}

/**
 * Returns the steps of sections that have an unclassified heading and no step in `found`. Such a section is work if it
 * starts a line with a change verb, lies between two steps, or has bullets in a plan with no work section.
 */
function findUnclassifiedSteps(
  eligible: readonly EntryWithContext[],
  found: readonly EntryWithContext[],
): OutlineEntry[] {
  const ancestors = collectAncestors(found.map(([entry]) => entry));
  const hasWorkSection = found.some(([, { zone }]) => zone === 'work' || zone === 'files');
  const [first = 0, last = 0] = [found[0]?.[0].line, found.at(-1)?.[0].line];
  const bodies = new Map<OutlineEntry, OutlineEntry[]>();
  let body: OutlineEntry[] = [];
  for (const [entry, { role, zone }] of eligible) {
    if (zone !== 'other') continue;
    if (entry.kind === 'heading') {
      body = [];
      if (role === 'other' && !ancestors.has(entry)) bodies.set(entry, body);
    } else body.push(entry);
  }
  return [...bodies].flatMap(([section, lines]) => {
    const bullets = lines.filter(({ kind }) => kind === 'item');
    const isWork =
      [section, ...lines].some(({ text }) => hasChangeVerb(text)) ||
      (lines.length > 0 && first < section.line && section.line < last) ||
      (bullets.length > 0 && !hasWorkSection);
    return isWork ? [section, ...bullets] : [];
  });
}
