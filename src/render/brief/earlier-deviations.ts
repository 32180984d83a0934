import { formatCount, toSingleLine, truncateText } from '../../common/strings';
import { isTransientNote } from '../../format/messages';
import type { Binnacle } from '../../format/model';
import { removeLabelledDecisions } from '../../format/parse/decision-lines';
import { getItemTexts } from '../../format/parse/sections';
import { fitWholeItems, type BriefPart } from './budget';

const maxEntryCount = 30;

/** The deviations of the entries before the newest, newest first. */
export function buildEarlierDeviationsPart({ entries }: Binnacle): BriefPart {
  const lines = entries.slice(1, maxEntryCount).flatMap(({ id, sections }) =>
    getItemTexts(removeLabelledDecisions(sections.deviations))
      .filter((text) => !isTransientNote(text))
      .map((text) => `- ${truncateText(id, 20)}: ${toSingleLine(text)}`),
  );
  const describeOmitted = (omittedCount: number): string =>
    `${formatCount(omittedCount, 'more is', 'more are')} left out.`;
  return {
    heading: 'Deviations and lessons of earlier entries',
    body: (budget) => fitWholeItems(lines, budget, { format: (line) => line, describeOmitted }),
    priority: 8,
    reserved: 500,
    share: 1500,
  };
}
