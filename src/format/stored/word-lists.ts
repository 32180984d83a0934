// Frozen. These patterns define what entries of format 1 mean, so any change would alter stored history.
// They never decide the state of a new entry: see `draft/`.

const unfinishedTerms = [
  String.raw`wip|to ?do|(?:work )?in progress|unfinished|incomplete|partial(?:ly)?|partly|in part|(?:first )?half`,
  String.raw`(?:not|never) (?:yet )?(?:done|started|finished|completed?|implemented)|not yet`,
  String.raw`still open|remaining|pending|blocked|skipped|deferred|postponed|carried`,
  String.raw`parcial(?:mente)?|pendientes?|en curso|a medias|no hech[oa]|sin (?:hacer|empezar|terminar)`,
].join('|');
const unfinishedClause = new RegExp(
  String.raw`^(?:wip\b.*|(?:(?:still|only|but|is|was) )*(?:${unfinishedTerms})(?: (?:yet|done|work|so far)| (?:on|by|until|to|of|for) .*)?)$`,
);
const incompleteWorkPattern = new RegExp(
  String.raw`\b(?:${unfinishedTerms}|beg[iu]n|start(?:ed)?|skeleton|stub|attempt|(?:part|step) \d|\d+ ?(?:/|of) ?\d+)\b`,
);

const negationPattern = new RegExp(
  String.raw`${incompleteWorkPattern.source}|\b(?:not|no|never|cannot|\w+n['’]t|will|needs?|still|yet|left|mostly|failing|reverted|dropped|abandoned|(?:next|later) session|session \d|sin|faltan?)\b|[❌✗⏳⚠]|🚧`,
);

// Punctuation and emoji. Letters are given as ranges, because \p{L} takes milliseconds to compile.
const nonWordPattern = /[^a-z\d \u00c0-\u1fff\u3040-\ud7ff]/g;

/** Returns true if the first 500 characters of `text` contain a negation or a word for incomplete work. */
export function hasNegation(text: string): boolean {
  return negationPattern.test(text.slice(0, 500).toLowerCase());
}

/** Returns true if a whole clause of `text` matches `unfinishedClause`, as in `schema only, not done yet`. */
export function hasUnfinishedClause(text: string): boolean {
  const clauses = text
    .slice(0, 500)
    .toLowerCase()
    .split(/[,;:：.!()[\]—–\n]| - /);
  return clauses.some((clause) => unfinishedClause.test(clause.replace(nonWordPattern, '').trim()));
}
