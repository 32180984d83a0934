import { foldCaseAndAccents } from '../common/strings';
import type { Passage, PassageKind } from './corpus';
import { selectMatchingLines, type MatchingLine } from './matching-lines';

export interface SearchHit {
  kind: PassageKind;
  title: string;
  file: string;
  line: number;
  /** The line that matches the most query terms. */
  snippet: string;
  /** All selected matching lines, including `snippet`, in file order. */
  lines: MatchingLine[];
  /** The full text of the passage. */
  passage: string;
}

const maxTermCount = 16;
const maxCountedMatches = 5;
const sampleSize = 500;

function tokenizeQuery(query: string): string[] {
  return foldCaseAndAccents(query)
    .split(/\s+/)
    .map((word) => word.slice(0, 200).replace(/^["'`(“‘¿¡]+(?=.)|(?<=.)["'`”’),.?!:;]+$/g, ''))
    .filter(Boolean);
}

/**
 * A short word matches at the start of a word, and a longer one anywhere: `client` is in `HttpClient`. One that ends in
 * a digit must match whole: ABC-12 is not ABC-123.
 */
function buildTermPattern(word: string): RegExp {
  const lookbehind = /^[a-z\d]/.test(word) && !/^[a-z]{5,}$/.test(word) ? '(?<![a-z\\d])' : '';
  if (/^[\da-f]{7,64}$/.test(word) && /[a-f]/.test(word)) {
    // A stored commit id may be longer or shorter than the id in the query.
    const prefixAlternatives = Array.from({ length: word.length - 7 }, (_, index) => `|${word.slice(7, 7 + index)}\\b`);
    return new RegExp(`${lookbehind}${word.slice(0, 7)}(?:${word.slice(7)}${prefixAlternatives.join('')})`, 'g');
  }
  const lookahead = /\d$/.test(word) ? '(?!\\d)' : '';
  return new RegExp(lookbehind + escapeRegExp(word) + lookahead, 'g');
}

function escapeRegExp(word: string): string {
  return word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Returns the weighted match count of `pattern` in `folded`. A match inside a longer word has a lower weight. */
function computeTermFrequency(pattern: RegExp, length: number, folded: string): number {
  const getBoundaryWeight = (index: number): number =>
    folded.charCodeAt(index) >= 97 && folded.charCodeAt(index) <= 122 ? 0.4 : 1;
  let total = 0;
  pattern.lastIndex = 0;
  for (let matchCount = 0; matchCount < maxCountedMatches && pattern.test(folded); matchCount++)
    total += getBoundaryWeight(pattern.lastIndex) * getBoundaryWeight(pattern.lastIndex - length - 1);
  return total;
}

/** Samples all `passages` evenly, so that the inverse document frequency is independent of the other terms. */
function estimateIdf(pattern: RegExp, passages: readonly Passage[]): number {
  const step = Math.ceil(passages.length / sampleSize);
  const sample = passages.filter((_, index) => index % step === 0);
  const documentFrequency = sample.filter(({ folded }) => folded.search(pattern) >= 0).length;
  return Math.log(2 + (sample.length - documentFrequency) / (documentFrequency + 0.5));
}

/** Returns a predicate for whether `terms` are adjacent in a text: in any order, unless `query` is quoted. */
function createPhraseMatcher(query: string, terms: readonly string[]): (folded: string) => boolean {
  if (/^["“].*["”]$/.test(query.trim())) {
    const phrase = tokenizeQuery(query).join(' ');
    return (folded) => folded.includes(phrase);
  }
  const termSequence = new RegExp(`(?:(?:${terms.map(escapeRegExp).join('|')})[ _-]?){2,}`, 'g');
  return (folded) =>
    folded.match(termSequence)?.some((sequence) => terms.every((term) => sequence.includes(term))) ?? false;
}

/**
 * Returns the `passages` that contain every term of `query`, ranked by BM25 with a bonus for a phrase match. It scans
 * linearly, because a command runs one query and building an index would take longer.
 */
export function searchPassages(
  passages: readonly Passage[],
  query: string,
  limit: number,
): { hits: SearchHit[]; total: number } {
  // Sort independently of query order. Longest first leaves the fewest passages to scan for the other terms.
  const terms = [...new Set(tokenizeQuery(query))]
    .sort((a, b) => b.length - a.length || (a < b ? -1 : 1))
    .slice(0, maxTermCount);
  const patterns = terms.map(buildTermPattern);
  if (patterns.length === 0) return { hits: [], total: 0 };
  const averageLength = passages.reduce((sum, { folded }) => sum + folded.length, 0) / passages.length;
  let scored = passages.map((passage) => ({ passage, score: 0 }));

  for (const [index, pattern] of patterns.entries()) {
    const length = terms[index]?.length ?? 0;
    const idf = estimateIdf(pattern, passages);
    scored = scored
      .map((each) => ({ ...each, found: computeTermFrequency(pattern, length, each.passage.folded) }))
      .filter(({ found: termFrequency }) => termFrequency > 0)
      .map(({ passage, score, found: termFrequency }) => {
        const lengthNorm = 1.2 * (0.25 + (0.75 * passage.folded.length) / averageLength);
        return { passage, score: score + (idf * termFrequency * 2.2) / (termFrequency + lengthNorm) };
      });
  }
  const hasPhrase = createPhraseMatcher(query, terms);
  if (terms.length > 1) for (const each of scored) if (hasPhrase(each.passage.folded)) each.score *= 2;
  scored.sort((a, b) => b.score - a.score);
  const hits = scored.slice(0, limit).map(({ passage }): SearchHit => {
    const { kind, title, file, text } = passage;
    const { best, lines } = selectMatchingLines(passage, terms, patterns);
    return { kind, title, file, line: best.line, snippet: best.text, lines, passage: text };
  });
  return { hits, total: scored.length };
}
