const negationWords = String.raw`ningun[ao]?|none|nada|nothing|n/a|no|sin|not`;
// Words that may follow a negation, as in `no new decisions so far`.
const qualifierWords = String.raw`new|nuev[ao]s?|other|further|notable|major|significant|relevantes?|decisions?|decisi[oó]n(?:es)?|deviations?|desviaci[oó]n(?:es)?|recorded|made|recuperables?|recoverable|yet|so far|to report|hubo|hay|in|en|this|esta|session|sesi[oó]n`;
const crossReference = String.raw`(?:(?:none|nothing) (?:beyond|besides|other than) (?:those|what was) |already |all )recorded(?: \w+)?(?: \x60?(?:binnacle )?decide\x60?)?|see above|ver arriba`;
const placeholder = new RegExp(
  String.raw`^[(_*]*(?:(?:${negationWords})(?: (?:${qualifierWords}))*|${crossReference}|(?:no recuperables?|not recoverable)\b[ _*]*[-–—(,:;].*|[-–—…])?[)_*.]*$`,
  'i',
);

/** Returns true if `text` only marks its section as empty, such as `nada`, `None.` or `no recuperables`. */
export function isPlaceholder(text: string): boolean {
  return text.length < 120 && placeholder.test(text);
}
