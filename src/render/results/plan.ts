import { formatDraftHint } from '../../format/draft/drafts';
import { readTaskList } from '../../format/task-list/read';
import type { Output } from './output';

/** Everything except the draft is formatted as draft hints, so that the text can be piped to `open --draft -`. */
export function createPlanOutput(markdown: string): Output {
  const { title, draft, plan: parsedPlan, leftOut: skipped } = readTaskList(markdown);
  const body = draft.trimEnd() || formatDraftHint('Every task is ticked, so there is nothing to do.');
  return {
    text: () => [body, ...(skipped.length > 0 ? ['', ...skipped.map(formatDraftHint)] : [])].join('\n'),
    json: () => ({ title: title ?? null, ...parsedPlan, leftOut: skipped }),
  };
}
