const shaPattern = /(?<![\w#])[0-9a-f]{7,64}(?!\w)/gi;
const listedSha = String.raw`(?:commits?:?\s)?\[?\x60?[0-9a-f]{7,64}(?:\.{2,3}[0-9a-f]{7,64})?\x60?\]?`;
const trailingShasPattern = new RegExp(
  String.raw`(?:(?:^|\s[-–—→]{1,2}|[–—→]|\s(?=commits?:))\s*[([]?|\s[([])(${listedSha}(?:(?:\s?[,;+/]\s*|\s(?:y\s|and\s)?)${listedSha})*)[)\]]?\.?$`,
  'i',
);
const maxShaListLength = 4000;

/** Returns every word of `text` that may be a commit id. The ids are not verified with git. */
export function extractShas(text: string): string[] {
  return text.match(shaPattern)?.map((sha) => sha.toLowerCase()) ?? [];
}

/** A heuristic that rejects numbers (`1000000`), words (`defaced`) and 32-digit checksums. */
export function isLikelySha(word: string): boolean {
  return /^(?=.*\d)(?=.*[a-f])(?:.{7,16}|.{40})$/.test(word);
}

/** Returns every commit range `first..last` in `text`. */
export function extractCommitRanges(text: string): string[] {
  const found = text.includes('..') ? [...text.matchAll(/\b([0-9a-f]{7,64})\.{2,3}([0-9a-f]{7,64})\b/gi)] : [];
  return found.map(([, first = '', last = '']) => `${first}..${last}`.toLowerCase());
}

export function splitCommitRange(name: string): string[] | undefined {
  return name.includes('..') ? name.split('..') : undefined;
}

export function findShaPositions(line: string): { sha: string; start: number; end: number }[] {
  return [...line.matchAll(shaPattern)].map(({ 0: sha, index }) => ({
    sha: sha.toLowerCase(),
    start: index,
    end: index + sha.length,
  }));
}

/**
 * Splits `what was done — 3f9c2ab, 71e0d4c` into its text and its trailing commit ids. Ids in brackets may be
 * incidental references, for example to another repository, so they are excluded from `claims`.
 */
export function splitTrailingCommits(text: string): { words: string; commits: string[]; claims: string[] } {
  const tail = text.slice(-maxShaListLength);
  const match = trailingShasPattern.exec(tail);
  if (!match?.[1]) return { words: text, commits: [], claims: [] };
  const commits = extractShas(match[1]);
  const isParenthetical = /^\s[([](?!commit)/i.test(match[0]);
  return {
    words: text.slice(0, text.length - tail.length + match.index).trimEnd(),
    commits,
    claims: isParenthetical ? [] : commits,
  };
}

export interface FileReference {
  path: string;
  symbol: string | undefined;
  line: number | undefined;
  start: number;
  end: number;
}

/** Returns every `path`, `path:12` and `path::Symbol` reference in `text`. */
export function findFileReferences(text: string): FileReference[] {
  return [...text.matchAll(/[^\s,;`()[\]"'<>]+/g)].flatMap(({ 0: word, index }) => {
    if (word.length > 400 || word.includes('://')) return [];
    const parts = /^([^:]*[^:.])(?:::([\w$.#:]*[\w$])|:(\d+)(?:[-:]\d+)?)?[.:]?$/.exec(word);
    const path = parts?.[1];
    if (!path || !(parts[2] ?? /\/|\.[a-z]\w*$/i.test(path))) return [];
    const end = index + word.replace(/[.:]$/, '').length;
    return [{ path, symbol: parts[2], line: parts[3] ? Number(parts[3]) : undefined, start: index, end }];
  });
}
