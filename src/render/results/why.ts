import { explainLine, type LineAttribution, type LineExplanation } from '../../blame/why';
import { formatTruncatedList, truncateText } from '../../common/strings';
import { getItemTexts } from '../../format/parse/sections';
import { formatCommitSummary } from '../describe';
import { createOutput, type Output } from './output';

export function describeUnattributedLine({ commit, relatedOrigins }: LineExplanation): string {
  const entries = [
    ...new Set(relatedOrigins.map(({ run, entry }) => `${entry.id} of "${truncateText(run.binnacle.task, 60)}"`)),
  ];
  if (commit && entries.length > 0)
    return `No entry logs this line. Its commit, ${formatCommitSummary(commit)}, holds the work of ${formatTruncatedList(entries, 3)}, but the line came in after that was logged.`;
  return commit
    ? `No entry logs the commit that last changed this line: ${formatCommitSummary(commit)}`
    : 'This line is not committed yet.';
}

export async function executeWhy(file: string, line: number): Promise<Output> {
  const explanation = await explainLine(file, line);
  const { commit, reasons } = explanation;
  const json = {
    commit: commit ? { sha: commit.sha, subject: commit.subject } : null,
    reasons: reasons.map(serializeReason),
  };
  if (!commit || reasons.length === 0) return createOutput(describeUnattributedLine(explanation), json);
  const blocks = json.reasons
    .slice(0, 10)
    .map((reason) =>
      [
        `Run: ${reason.task}${reason.place === 'worktree' ? '' : ` (${reason.place})`}`,
        `Entry: ${reason.entry}, ${reason.date} (${reason.file}:${reason.line})`,
        ...reason.subtasks.map(({ code, text }) => `Subtask: ${code}: ${text}`),
        ...(reason.done ? [`Done: ${reason.done}`] : []),
        ...reason.decisions.map((text) => `Decision: ${text}`),
        ...reason.replaced.map(({ text, by }) => `Replaced decision: ${text}\n  Replaced by: ${by}`),
        ...reason.deviations.map((text) => `Deviation: ${text}`),
      ].join('\n'),
    );
  return createOutput([`Commit: ${formatCommitSummary(commit)}`, ...blocks].join('\n\n'), json);
}

interface SerializedReason {
  task: string;
  place: string;
  file: string;
  line: number;
  entry: string;
  date: string;
  subtasks: { code: string; text: string }[];
  done: string | null;
  /** The decisions that have not been replaced. */
  decisions: string[];
  replaced: { text: string; by: string }[];
  deviations: string[];
}

function serializeReason({ run, entry, done, subtasks, decisions }: LineAttribution): SerializedReason {
  return {
    task: run.binnacle.task,
    place: run.place,
    file: run.file,
    line: run.toRawLine(done?.line ?? entry.line),
    entry: entry.id,
    date: entry.date,
    subtasks: subtasks.map(({ code, text }) => ({ code, text })),
    done: done?.text ?? null,
    decisions: decisions.filter(({ successor }) => !successor).map(({ text }) => text),
    replaced: decisions.flatMap(({ text, successor }) => (successor ? { text, by: successor.text } : [])),
    deviations: getItemTexts(entry.sections.deviations),
  };
}
