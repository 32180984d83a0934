import { truncateText } from '../common/strings';
import type { TextRange } from './scan-stream';

export const redactionMask = '[redacted]';

/** Characters scanned past the truncation limit, so that a secret that spans the limit is matched in full. */
const truncationMargin = 8000;

type SecretFinder = (text: string) => Promise<TextRange[]>;

async function findAllSecrets(text: string): Promise<TextRange[]> {
  return (await import('./find')).findSecrets(text);
}

/** Returns the ranges of the secrets in `text`, sorted, with overlaps merged. */
export async function findSecretRanges(
  text: string,
  find: SecretFinder = findAllSecrets,
): Promise<[start: number, end: number][]> {
  const ranges: [start: number, end: number][] = [];
  for (const { start, end } of await find(text)) {
    const last = ranges.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else ranges.push([start, end]);
  }
  return ranges;
}

export async function redactSecrets(text: string, find?: SecretFinder): Promise<string> {
  return (await redactTexts([text], find)).join('');
}

/** Masks what `find` reports in each of `texts`. They are scanned as one text, which is faster for many short ones. */
export async function redactTexts(texts: readonly string[], find?: SecretFinder): Promise<string[]> {
  const joined = texts.join('\n');
  const ranges = (await findSecretRanges(joined, find)).values();
  let range = ranges.next().value;
  let textEnd = -1;
  return texts.map((text) => {
    let [result, offset] = ['', textEnd + 1];
    textEnd = offset + text.length;
    while (range && range[0] < textEnd) {
      result += joined.slice(offset, range[0]) + redactionMask;
      offset = range[1];
      // The range continues in the next text.
      if (offset > textEnd + 1) break;
      range = ranges.next().value;
    }
    return result + joined.slice(offset, textEnd);
  });
}

/** Redacts `text` before truncating it to `limit`, because a truncated token would not be detected. */
export async function redactAndTruncate(text: string, limit: number): Promise<string> {
  const content =
    text.length > limit + truncationMargin ? text.slice(0, limit + truncationMargin).replace(/\S{1,2000}$/, '') : text;
  return truncateText(await redactSecrets(content), limit);
}
