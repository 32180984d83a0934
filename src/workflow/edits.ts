import { formatUtcTimestamp } from '../common/dates';
import { setFields } from '../format/edit/write';
import type { LineEdit } from '../format/model';
import type { Run } from '../runs/model/run';

/** Returns the frontmatter edits that set `values` and `last_updated`. */
export function touchFrontmatter(
  { binnacle }: Pick<Run, 'binnacle'>,
  values: Parameters<typeof setFields>[1] = {},
): LineEdit[] {
  return setFields(binnacle, { ...values, last_updated: formatUtcTimestamp() });
}
