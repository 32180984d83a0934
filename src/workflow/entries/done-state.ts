import { BinnacleError } from '../../common/errors';
import { formatTruncatedList, truncateText } from '../../common/strings';
import type { DraftDoneLine } from '../../format/draft/sections';
import type { Plan, Session, Subtask } from '../../format/model';
import { isCovered, parseCodeList } from '../../format/parse/codes';
import { findSubtasks, getBlockSteps, isDone } from '../../format/progress';
import type { Run } from '../../runs/model/run';
import { listUnfinishedSubtasks } from './session-transition';

export interface DoneOptions {
  /** Lists of codes, each as in `A1,A2` or `A1-A3`. If given, even empty, a Done line with no checkbox is accepted. */
  done?: readonly string[] | undefined;
  /** What happens to the session's subtasks that are neither checked nor in `done`. */
  unfinished?: 'carry' | 'all-done' | undefined;
  /** The user gave `done` after seeing the draft's unchecked boxes, so it overrides them. */
  overridesCheckboxes?: boolean | undefined;
}

export interface DoneState {
  /** The subtasks that the input marks as done, in plan order. */
  done: Subtask[];
  /** The subtasks that move to the next session. */
  carried: Subtask[];
}

/**
 * Decides each subtask's state from the draft's checkboxes and `options` alone. Throws `unfinished-subtasks` if they
 * leave undecided a subtask of `session`, or an open one that a line names.
 */
export function resolveDoneState(
  run: Run,
  session: Session,
  lines: readonly DraftDoneLine[],
  options: DoneOptions,
): DoneState {
  const { binnacle } = run;
  const getCodes = (checkbox: DraftDoneLine['checkbox']): string[] =>
    lines.filter((line) => line.checkbox === checkbox).flatMap(({ codes }) => codes);
  assertConsistentCheckboxes(lines);
  const explicitCodes = [...getCodes('checked'), ...parseDoneOption(binnacle, options.done ?? [])];
  const remaining = listUnfinishedSubtasks(run, session, explicitCodes);
  const doneCodes = [...explicitCodes, ...(options.unfinished === 'all-done' ? remaining.map(({ code }) => code) : [])];

  if (!options.overridesCheckboxes) assertNotUnchecked(binnacle, lines, doneCodes.slice(getCodes('checked').length));

  const decidedCodes = new Set([...doneCodes, ...getCodes('unchecked')]);
  const isUndecided = ({ code }: Subtask): boolean => !isCovered(code, decidedCodes) && !isDone(binnacle, code);
  const ambiguous = options.done ? [] : findSubtasks(binnacle, getCodes(undefined)).filter(isUndecided);
  const undecided = [...ambiguous, ...(options.unfinished ? [] : remaining)].map(({ code }) => code);
  if (undecided.length > 0) {
    const line = lines.find(
      ({ checkbox, codes }) =>
        !checkbox &&
        findSubtasks(binnacle, codes).some((subtask) => ambiguous.some(({ code }) => code === subtask.code)),
    );
    const subtasks = binnacle.blocks.flatMap(getBlockSteps).filter(({ code }) => undecided.includes(code));
    const codeList = formatTruncatedList(subtasks.map(({ code }) => code));
    throw new BinnacleError(
      'unfinished-subtasks',
      line
        ? `Line ${line.line} of the draft names ${formatTruncatedList(line.codes)} with no checkbox, and the words of a line never decide its state. Undecided: ${codeList}.`
        : `Session ${session.id} has subtasks that are not marked as done: ${codeList}.`,
      { session: session.id, subtasks: subtasks.map(({ code, text }) => ({ code, text })), line: line?.line },
    );
  }
  return { done: findSubtasks(binnacle, doneCodes), carried: options.unfinished === 'carry' ? remaining : [] };
}

function parseDoneOption(plan: Plan, lists: readonly string[]): string[] {
  return lists.flatMap((list) => {
    const codes = parseCodeList(
      list
        .trim()
        .toUpperCase()
        .replace(/(?<=\w) +(?=\w)/g, ','),
    );
    if (!codes?.length)
      throw new BinnacleError(
        'usage',
        `"${truncateText(list, 60)}" is not a list of subtask codes, such as A1,A2 or A1-A3.`,
      );
    const unknown = codes.filter((code) => findSubtasks(plan, [code]).length === 0);
    if (unknown.length > 0)
      throw new BinnacleError(
        'usage',
        `Cannot mark ${formatTruncatedList(unknown)} as done: the plan has no such subtask.`,
      );
    return codes;
  });
}

/** Throws if a checked line covers several subtasks, and another line leaves one of them unchecked. */
function assertConsistentCheckboxes(lines: readonly DraftDoneLine[]): void {
  const uncheckedLines = lines.filter(({ checkbox }) => checkbox === 'unchecked');
  for (const checked of lines.filter(({ checkbox }) => checkbox === 'checked')) {
    const codeSet = new Set(checked.codes);
    const isConflict = (code: string): boolean =>
      isCovered(code, codeSet) && !(codeSet.size === 1 && codeSet.has(code));
    const unchecked = uncheckedLines.find(({ codes }) => codes.some(isConflict));
    if (unchecked)
      throw new BinnacleError(
        'invalid-draft',
        `Line ${checked.line} of the draft marks ${formatTruncatedList(checked.codes)} as done, but line ${unchecked.line} leaves ${formatTruncatedList(unchecked.codes.filter(isConflict))} unchecked. Change one of the two.`,
        { line: unchecked.line },
      );
  }
}

/** Returns true if the line is an unchecked box with the text from `plan`, as in the editor's template. */
export function isUntouchedTemplateLine(plan: Plan, { checkbox, codes, summary }: DraftDoneLine): boolean {
  return (
    checkbox === 'unchecked' &&
    findSubtasks(plan, codes).some(({ code, text }) => code === codes.join() && text === summary)
  );
}

/** Throws if an option marks `optionCodes` as done, and a line leaves one of those subtasks unchecked. */
function assertNotUnchecked(plan: Plan, lines: readonly DraftDoneLine[], optionCodes: readonly string[]): void {
  const doneCodes = new Set(optionCodes);
  const conflict = lines.find((line) => {
    const subtasks =
      line.checkbox === 'unchecked' && !isUntouchedTemplateLine(plan, line) ? findSubtasks(plan, line.codes) : [];
    return subtasks.length > 0 && subtasks.every(({ code }) => isCovered(code, doneCodes));
  });
  if (conflict)
    throw new BinnacleError(
      'invalid-draft',
      `Line ${conflict.line} of the draft leaves ${formatTruncatedList(conflict.codes)} unchecked, but an option marks it as done. Tick the box, or carry it to the next session.`,
      { line: conflict.line },
    );
}
