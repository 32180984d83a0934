const leadingCheckbox = /^(?:\[([^\]]{0,2})\]\s+|([✓✔☑✅❌])\ufe0f?\s*)/u;

/** Returns true if `state`, the content of a checkbox, is an x or a check mark. Any other value is unchecked. */
export function isChecked(state: string | undefined): boolean {
  return /^\s?[xX✓✔☑✅]/u.test(state ?? '');
}

/** Splits a leading `[x]`, `[ ]` or check mark emoji from `text`. `mark` is undefined if there is none. */
export function splitCheckbox(text: string): { mark: string | undefined; isEmoji: boolean; rest: string } {
  const [prefix = '', bracketState, emoji] = leadingCheckbox.exec(text) ?? [];
  return { mark: bracketState ?? emoji, isEmoji: emoji !== undefined, rest: text.slice(prefix.length) };
}
