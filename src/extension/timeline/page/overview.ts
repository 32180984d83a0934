import type { TimelineItemView } from '../messages';
import { createHtmlElement, kindLabels } from './timeline-item';

const maxBarCount = 120;
const maxLabelledBarCount = 24;
const compactFormat = new Intl.NumberFormat('en', { notation: 'compact' });

/** Renders a bar for each item or group of items. Its height scales with the square root of the lines changed. */
export function renderOverviewBars(
  items: readonly TimelineItemView[],
  onSelect: (item: number) => void,
): HTMLElement[] {
  const groupSize = Math.ceil(items.length / maxBarCount);
  const groups = items.flatMap((_, index) => (index % groupSize === 0 ? [items.slice(index, index + groupSize)] : []));
  const sizes = groups.map((group) =>
    group.reduce((sum, { lines }) => sum + (lines ? lines.added + lines.removed : 0), 0),
  );
  const maxSize = Math.max(...sizes, 1);
  const createLabel = (className: string, text: string): HTMLElement | false =>
    groups.length <= maxLabelledBarCount && createHtmlElement('span', className, text);
  return groups.flatMap((group, index) => {
    const item = group.find(({ kind }) => kind !== 'closed') ?? group[0];
    if (!item) return [];
    const size = sizes[index] ?? 0;
    const fill = createHtmlElement('div', 'fill');
    fill.style.height = `${6 + 34 * Math.sqrt(size / maxSize)}px`;
    const [name, shortName] = getBarLabels(item);
    const parts = [
      createLabel('size', size ? compactFormat.format(size) : ''),
      fill,
      createLabel('name', name),
      createLabel('short-name', shortName),
    ];
    const bar = createHtmlElement('div', `bar ${item.kind}`, ...parts);
    bar.title = `${item.title}, ${kindLabels[item.kind].toLowerCase()}: ${size} lines changed`;
    bar.addEventListener('click', () => onSelect(index * groupSize));
    return bar;
  });
}

/** The style sheet displays whichever label fits the bar's width. */
function getBarLabels({ kind, title }: TimelineItemView): [name: string, shortName: string] {
  if (kind === 'unlogged') return ['unlogged', '+'];
  return [title.replace('Session ', 'S'), title.replace('Session ', '').replace('Review', 'R')];
}
