import { getStepKey, isTaskListHeading } from './headings';
import { collectAncestors, isSection, type OutlineEntry } from './outline';
import type { SectionContext, SectionContextMap } from './section-context';
import { findOutlineSteps } from './steps';

const isOpen = ({ box }: OutlineEntry): boolean => box === 'open';
const isStep = (context: SectionContext | undefined): boolean => context?.role === 'step' || context?.role === 'phase';

/** Returns the open steps that no checkbox represents, in a file that has `checkboxes`. */
export function findStepsWithoutCheckbox(
  contexts: SectionContextMap,
  checkboxes: readonly OutlineEntry[],
): OutlineEntry[] {
  const checkboxesAndAncestors = new Set([...checkboxes, ...collectAncestors(checkboxes)]);
  const steps = findOutlineSteps(contexts).filter((entry) => {
    const context = contexts.get(entry);
    return (
      context &&
      !checkboxesAndAncestors.has(entry) &&
      !context.isFinished &&
      (context.zone === 'work' || context.isInStep)
    );
  });
  const getZoneCheckboxes = (zone: SectionContext['zone']): OutlineEntry[] =>
    checkboxes.filter((entry) => {
      const context = contexts.get(entry);
      return context?.zone === zone && !context.isInStep && !context.isDetail;
    });
  const checks = getZoneCheckboxes('check');
  const nonWorkCheckboxes = new Set([...checks, ...getZoneCheckboxes('background')]);
  const workCheckboxes = checkboxes.filter((entry) => !nonWorkCheckboxes.has(entry));
  if (workCheckboxes.length > 0) return filterUntrackedSteps(steps, workCheckboxes, checkboxesAndAncestors, contexts);
  // Questions and prerequisites do not affect the steps, but if all checks have passed, the steps are done.
  return checks.length > 0 && !checks.some(isOpen) ? [] : steps;
}

/** Filters `steps` to sections that clearly add work. If checkboxes track the work, most other lists are commentary. */
function filterUntrackedSteps(
  steps: readonly OutlineEntry[],
  workCheckboxes: readonly OutlineEntry[],
  checkboxesAndAncestors: ReadonlySet<OutlineEntry>,
  contexts: SectionContextMap,
): OutlineEntry[] {
  const firstOpenIndex = workCheckboxes.findIndex(isOpen);
  const lastDoneLine = (firstOpenIndex < 0 ? workCheckboxes.at(-1) : workCheckboxes[firstOpenIndex - 1])?.line ?? 0;
  const stepsWithCheckboxes = [...checkboxesAndAncestors].filter(
    (entry) => isSection(entry) && isStep(contexts.get(entry)),
  );
  const trackedStepParents = new Set(stepsWithCheckboxes.map(({ parent }) => parent));
  // Maps each node to its outermost enclosing section that has no checkbox.
  const sectionByEntry = new Map<OutlineEntry | undefined, OutlineEntry>();
  for (const entry of contexts.keys()) {
    if (isSection(entry) ? !checkboxesAndAncestors.has(entry) : sectionByEntry.has(entry.parent))
      sectionByEntry.set(entry, sectionByEntry.get(entry.parent) ?? entry);
  }
  const remainingSteps = steps.filter((step) => step.line > lastDoneLine && sectionByEntry.has(step));
  if (remainingSteps.length === 0) return [];
  // Step numbers are unique only within their parent task.
  const getScopedKey = (parent: OutlineEntry | undefined, { text }: OutlineEntry): string =>
    `${parent && contexts.get(parent)?.isInStep ? parent.line : ''} ${getStepKey(text)}`;
  const tracked = new Set(
    [...workCheckboxes, ...stepsWithCheckboxes].map((entry) => getScopedKey(entry.parent, entry)),
  );

  return remainingSteps.filter((step) => {
    const section = sectionByEntry.get(step) ?? step;
    const { parent } = section;
    if (tracked.has(getScopedKey(parent, section)) || tracked.has(getScopedKey(step.parent, step))) return false;
    const context = contexts.get(section);
    if (isStep(context) && trackedStepParents.has(parent)) return true;

    const outer = parent && contexts.get(parent);
    const isAtTop = !outer?.role || (outer.role === 'work' && !outer.isInStep && !outer.isDetail);
    if (firstOpenIndex < 0 || !isAtTop || section.kind !== 'heading') return false;
    const isPlainStep = step.isNumbered || step.kind === 'heading' || contexts.get(step)?.isInStep;
    return isStep(context) || (isPlainStep && isTaskListHeading(section.text));
  });
}
