export function formatCount(itemCount: number, noun: string, plural = `${noun}s`): string {
  return `${itemCount} ${itemCount === 1 ? noun : plural}`;
}

export function toSingleLine(text: string): string {
  return text
    .split(/[\n\r\v\f\u0085\u2028\u2029]/)
    .map((part) => part.trim())
    .filter(Boolean)
    .join(' ');
}

/** Marks truncated text where a bare ellipsis could be mistaken for part of the original. */
export const truncationMarker = ' [… cut]';

/** Truncates `text` to `limit` UTF-16 units, including `marker`. Never splits a surrogate pair. */
export function truncateText(text: string, limit: number, marker = '…'): string {
  if (text.length <= limit) return text;
  if (limit < marker.length) return '';
  return text.slice(0, limit - marker.length).replace(/[\ud800-\udbff]$/, '') + marker;
}

/** Joins the first `limit` of `items`, followed by the count of the remaining ones. */
export function formatTruncatedList(items: readonly string[], limit = 8): string {
  const remainingCount = items.length - limit;
  return items.slice(0, limit).join(', ') + (remainingCount > 0 ? ` and ${remainingCount} more` : '');
}

// Letters that have no decomposed form.
const asciiReplacements: Record<string, string> = { ß: 'ss', ø: 'o', ł: 'l', đ: 'd' };

/** Converts `text` to lower case and removes its accents, for comparison. */
export function foldCaseAndAccents(text: string): string {
  return text
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .toLowerCase()
    .replace(/[ßøłđ]/g, (letter) => asciiReplacements[letter] ?? letter);
}

export function toSlug(text: string): string {
  const words = foldCaseAndAccents(text).match(/[a-z0-9]+/g) ?? [];
  return words.join('-').slice(0, 48).replace(/-$/, '');
}

/** Replaces control characters and bidirectional overrides, which a terminal would interpret, with U+FFFD. */
export function replaceControlCharacters(text: string): string {
  // eslint-disable-next-line no-control-regex
  return text.replace(/\r\n/g, '\n').replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '\ufffd');
}

export function abbreviateSha(sha: string): string {
  return sha.slice(0, 7);
}

/** Returns the first of `name`, `name-2`, `name-3`, … for which `isTaken` is false. */
export function findUniqueName(name: string, isTaken: (candidate: string) => boolean): string {
  let candidate = name;
  for (let suffix = 2; isTaken(candidate); suffix++) candidate = `${name}-${suffix}`;
  return candidate;
}

export function formatBulletList(texts: readonly string[]): string {
  return texts.map((text) => `- ${text.replaceAll('\n', '\n  ')}`).join('\n');
}

export function isLatin(text: string): boolean {
  return !/[^\t-\u036f\u2000-\u206f]/.test(text);
}

/** Like `toSlug`, but first transliterates non-Latin `text`. */
export async function toTransliteratedSlug(text: string): Promise<string> {
  return toSlug(
    isLatin(text)
      ? text
      : (await import('transliteration')).transliterate(text).replace(/(?<=[a-z])(?=[A-Z][a-z])/g, ' '),
  );
}

export function formatColumns(rows: readonly (readonly string[])[]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
