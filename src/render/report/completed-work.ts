import { createKeyIndex } from '../../common/index-by';
import { messagesByLanguage } from '../../format/messages';
import type { Block, DoneItem } from '../../format/model';
import { getBlockCode } from '../../format/parse/codes';
import { isLikelySha } from '../../format/parse/references';
import { findSubtasks, getBlockSteps, isDone } from '../../format/progress';
import { findLostWork } from '../../runs/model/progress/lost-work';
import type { Run } from '../../runs/model/run';
import { formatMarkdownBullet } from '../markdown';
import type { CommitNameResolver } from './commit-names';

/** The run's work, grouped by plan block. */
export interface WorkSummary {
  /** Markdown lines. */
  done: string[];
  /** Subtasks and lines whose commits were dropped or reverted. */
  lost: string[];
  open: string[];
}

const generatedSummaries = new Set(
  Object.values(messagesByLanguage).flatMap((messages) => ['', messages.declaredDone, messages.doneAsAbove]),
);

/** A done subtask is described by its Done lines, and by the plan's text only if it has none. */
export function summarizeWork(run: Run, { getSubject, updateCommitRefs }: CommitNameResolver): WorkSummary {
  const { binnacle } = run;
  const lost = findLostWork(run);
  const lines = binnacle.entries
    .toReversed()
    .flatMap(({ sections }) => sections.done)
    .filter((line) => line.isDone && !generatedSummaries.has(line.summary) && !/^.*:$/.test(line.summary));
  const isCommit = (name: string): boolean => getSubject(name) !== undefined || isLikelySha(name);
  const getText = (line: DoneItem): string =>
    line.commits.every(isCommit) ? line.summary : line.text.slice(line.text.indexOf(line.summary));
  const getLines = createKeyIndex(
    lines.filter((line) => !lost.lines.has(line.line)),
    ({ codes }) => findSubtasks(binnacle, codes).map(({ code }) => code),
  );
  const work: WorkSummary = { done: [], lost: [], open: [] };
  const reportedLines = new Set<DoneItem>();

  const describeBlock = (block: Block): string[] =>
    getBlockSteps(block).flatMap(({ code, text }) => {
      const list = !isDone(binnacle, code) ? work.open : lost.codes.has(code) ? work.lost : undefined;
      if (list) return (list.push(`${code}: ${text}`), []);
      if (getLines(code).length === 0) return text;
      return getLines(code)
        .filter((line) => !reportedLines.has(line) && reportedLines.add(line))
        .map(getText);
    });
  for (const block of binnacle.blocks) {
    const items = [...new Set(describeBlock(block))];
    const parts = items
      .filter((text) => text !== block.title)
      .flatMap((text) => formatMarkdownBullet(updateCommitRefs(text)));
    if (binnacle.blocks.length === 1 && parts.length > 0) work.done.push(...parts);
    else if (items.length > 0)
      work.done.push(...formatMarkdownBullet(block.title), ...parts.map((line) => line && `  ${line}`));
  }

  const plannedBlocks = new Set(binnacle.blocks.map(({ code }) => code));
  // A line that only repeats a commit subject would duplicate the report's commit list.
  const isSubject = ({ summary, commits }: DoneItem): boolean =>
    commits.map(getSubject).some((subject) => subject !== undefined && summary.endsWith(subject));
  for (const line of lines) {
    if (line.about.some((code) => plannedBlocks.has(getBlockCode(code)))) continue;
    if (isSubject(line) && !lost.commitLines.has(line.line)) continue;
    if (lost.lines.has(line.line)) work.lost.push(getText(line));
    else work.done.push(...formatMarkdownBullet(updateCommitRefs(getText(line))));
  }
  return work;
}
