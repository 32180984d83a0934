import { BinnacleError } from '../../common/errors';
import { truncateText } from '../../common/strings';
import { loadSearchPassages } from '../../search/corpus';
import type { MatchingLine } from '../../search/matching-lines';
import { searchPassages } from '../../search/rank';
import { defaultBriefLimit } from '../brief/budget';
import type { Output } from './output';

/** If `includePassages` is true, the top 5 hits include their passage, within the size limit of a brief. */
export async function searchRecords(
  directory: string,
  query: string,
  limit = 20,
  includePassages = false,
): Promise<Output> {
  if (!query.trim()) throw new BinnacleError('empty-text', 'The query is empty.');
  const { hits, total } = searchPassages(await loadSearchPassages(directory), query, limit);
  const text = (): string => {
    if (total === 0) return `Nothing in the runs, notes or tickets here matches "${truncateText(query, 100)}".`;
    const formattedHits = hits.map(({ file, line, kind, title, lines, passage }, rank) => {
      const body = includePassages && rank < 5 ? formatExcerpt(passage.trim(), lines) : formatNumberedLines(lines);
      return `${file}:${line}: ${kind}: ${truncateText(title, 120)}\n${body.replace(/^(?=.)/gm, '    ')}`;
    });
    const overflowLines =
      total > hits.length ? [`The best ${hits.length} of ${total}. \`binnacle search --limit N\` shows more.`] : [];
    return truncateText(
      [...formattedHits, ...overflowLines].join('\n'),
      includePassages ? defaultBriefLimit.size : Infinity,
      '\n[… cut: `binnacle search` lists every match]',
    );
  };
  return {
    text,
    json: () =>
      hits.map(({ kind, title, file, line, snippet, lines }) => ({ kind, title, file, line, snippet, lines })),
  };
}

function formatNumberedLines(lines: readonly MatchingLine[]): string {
  return lines.map(({ line, text }) => `${line}: ${text}`).join('\n');
}

/** Returns the first 1,200 characters of `passage`, followed by the matching `lines` that were truncated. */
function formatExcerpt(passage: string, lines: readonly MatchingLine[]): string {
  const prefix = truncateText(passage, 1200);
  const truncatedLines = prefix === passage ? [] : lines.filter(({ text }) => !prefix.includes(text));
  return truncatedLines.length > 0 ? `${prefix}\n${formatNumberedLines(truncatedLines)}` : prefix;
}
