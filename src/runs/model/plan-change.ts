import { createKeyIndex } from '../../common/index-by';
import { truncateText } from '../../common/strings';
import { getDocumentMessages } from '../../format/messages';
import type { Binnacle } from '../../format/model';
import { getBlockSteps, getCurrentSessionId, getWorkingSessions, isDone } from '../../format/progress';
import type { PendingItem } from './pending';

/** Describes a replan, for the brief and the next entry. Returns undefined if no open subtask changed. */
export function describePlanChange(before: Binnacle, after: Binnacle): PendingItem | undefined {
  const [stepsBefore, stepsAfter] = [indexOpenSteps(before), indexOpenSteps(after)];
  const removed = [...stepsBefore]
    .filter(([code]) => !stepsAfter.has(code))
    .map(([code, { text }]) => `${code} (${truncateText(text, 60)})`);
  const added = [...stepsAfter.keys()].filter((code) => !stepsBefore.has(code));
  const findChangedCodes = (key: 'text' | 'session'): string[] =>
    [...stepsAfter]
      .filter(([code, step]) => stepsBefore.has(code) && stepsBefore.get(code)?.[key] !== step[key])
      .map(([code]) => code);
  const [reworded, moved] = [findChangedCodes('text'), findChangedCodes('session')];
  const messages = getDocumentMessages(before);
  const changes = { removed, reworded, moved, added };
  const parts = (Object.keys(changes) as (keyof typeof changes)[])
    .filter((changeKind) => changes[changeKind].length > 0)
    .map((changeKind) => `${messages.planChanges[changeKind]} ${messages.some(changes[changeKind], 12)}`);
  if (parts.length === 0) return undefined;

  // A change after the current session's remaining subtasks does not outdate the next step.
  const listCurrentSteps = (steps: typeof stepsBefore, binnacle: Binnacle): string[] =>
    [...steps]
      .filter(([code, { session }]) => session === getCurrentSessionId(binnacle) && !isDone(before, code))
      .map(([code, { text }]) => `${code} ${text}`);
  const [planned, replanned] = [listCurrentSteps(stepsBefore, before), listCurrentSteps(stepsAfter, after)];
  return {
    kind: 'replan',
    text: `${messages.planChanged}: ${parts.join('; ')}.`,
    outdatesNext: planned.some((step, index) => step !== replanned[index]),
  };
}

/** Maps each subtask code of the open sessions to its text and the first session that contains it. */
function indexOpenSteps(binnacle: Binnacle): Map<string, { text: string; session: string }> {
  const findBlocksByCode = createKeyIndex(binnacle.blocks, ({ code }) => [code]);
  const steps = new Map<string, { text: string; session: string }>();
  for (const { id, blocks } of getWorkingSessions(binnacle).filter(({ done }) => !done)) {
    for (const { code, text } of blocks.flatMap(findBlocksByCode).flatMap(getBlockSteps))
      if (!steps.has(code)) steps.set(code, { text, session: id });
  }
  return steps;
}
