import { classifyHeading, hasDoneMarker, hasOpenMarker, type HeadingRole } from './headings';
import { isHidden, isSection, type OutlineEntry } from './outline';

/** The context that a node inherits from its enclosing headings. */
export interface SectionContext {
  /** The role of the node itself, if it is a section. */
  role: HeadingRole | undefined;
  zone: 'work' | 'files' | 'check' | 'background' | 'other';
  isInStep: boolean;
  /** True if bullets here describe a step and are not steps themselves. */
  isDetail: boolean;
  /** True if the node is nested in an item or a step's label, which represents it. */
  isInItem: boolean;
  isFinished: boolean;
}

export type SectionContextMap = ReadonlyMap<OutlineEntry, SectionContext>;

const rootContext: SectionContext = {
  role: undefined,
  zone: 'other',
  isInStep: false,
  isDetail: false,
  isInItem: false,
  isFinished: false,
};

export function buildSectionContexts(
  entries: readonly OutlineEntry[],
  title: OutlineEntry | undefined,
): SectionContextMap {
  const contexts = new Map<OutlineEntry, SectionContext>();
  for (const entry of entries) {
    if (isHidden(entry)) continue;
    const { parent } = entry;
    const outer = (parent && contexts.get(parent)) ?? rootContext;
    const isInWork = outer.zone === 'work' || outer.zone === 'files';
    const role = isSection(entry) && entry !== title ? classifyHeading(entry.text, isInWork) : undefined;
    const isMarkedDone = outer.isFinished || role === 'finished' || (entry !== title && hasDoneMarker(entry.text));
    contexts.set(entry, {
      role,
      zone: entry === title && /\bto-?dos?\b/i.test(entry.text) ? 'work' : getZone(role, outer),
      isInStep: outer.isInStep || role === 'step' || role === 'phase',
      isDetail: role !== 'phase' && (role === 'step' || role === 'numbered' || outer.isDetail),
      isInItem: outer.isInItem || parent?.kind === 'item' || (parent?.kind === 'label' && outer.role === 'step'),
      isFinished: isMarkedDone && !hasOpenMarker(entry.text),
    });
  }
  return contexts;
}

function getZone(role: HeadingRole | undefined, outer: SectionContext): SectionContext['zone'] {
  if (role === 'step' || role === 'phase') return 'work';
  if (role === 'numbered') return outer.zone === 'other' || outer.zone === 'files' ? 'work' : outer.zone;
  return role === undefined || role === 'other' || role === 'finished' ? outer.zone : role;
}
