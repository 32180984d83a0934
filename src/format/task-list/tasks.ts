import { collectAncestors, hasCheckbox, isHidden, isItemOrRow, isSection, type OutlineEntry } from './outline';
import { findStepsWithoutCheckbox } from './plain-steps';
import type { SectionContextMap } from './section-context';
import { findOutlineSteps } from './steps';

export interface Task {
  entry: OutlineEntry;
  text: string;
  done: boolean;
  /** True for a step with no checkbox. It becomes a block without subtasks, so every subtask is a checkbox. */
  isWholeBlock?: boolean;
}

/** Returns the checkboxes and the steps that they do not represent, or all steps if the file has no checkbox. */
export function extractFileTasks(contexts: SectionContextMap): Task[] {
  const checkboxes = [...contexts.keys()].filter((entry) => hasCheckbox(entry) && entry.text);
  if (checkboxes.length === 0)
    return findOutlineSteps(contexts).map((entry) => ({
      entry,
      text: entry.text,
      done: contexts.get(entry)?.isFinished ?? false,
    }));
  return [
    ...checkboxes.map((entry) => ({ entry, text: entry.text, done: entry.box === 'ticked' })),
    ...findStepsWithoutCheckbox(contexts, checkboxes).map((entry) => ({
      entry,
      text: entry.text,
      done: false,
      isWholeBlock: true,
    })),
  ].sort((a, b) => a.entry.line - b.entry.line);
}

/** Converts every input line to a task, a title above tasks, or part of the text of the task that it describes. */
export function extractInlineTasks(entries: readonly OutlineEntry[]): Task[] {
  const nonEmptyEntries = entries.filter(({ text }) => text);
  const ancestors = collectAncestors(nonEmptyEntries.filter((entry) => !isHidden(entry)));
  const tasks: Task[] = [];
  const taskByEntry = new Map<OutlineEntry | undefined, Task>();
  for (const entry of nonEmptyEntries) {
    const last = tasks.at(-1);
    const isCodeOfLast = isHidden(entry) && last && !last.done;
    const parentTask = hasCheckbox(entry) ? undefined : isCodeOfLast ? last : taskByEntry.get(entry.parent);
    if (parentTask) {
      parentTask.text += `${isItemOrRow(entry) ? ';' : ''} ${entry.text}`;
      taskByEntry.set(entry, parentTask);
    } else if (hasCheckbox(entry) || !ancestors.has(entry) || !canBeTitle(entry)) {
      const task = { entry, text: entry.text, done: hasCheckbox(entry) && entry.box === 'ticked' };
      tasks.push(task);
      if (hasCheckbox(entry) && !isSection(entry)) taskByEntry.set(entry, task);
    }
  }
  return tasks;
}

function canBeTitle(entry: OutlineEntry): boolean {
  return isSection(entry) || (entry.kind === 'header' && (!entry.parent || isSection(entry.parent)));
}
