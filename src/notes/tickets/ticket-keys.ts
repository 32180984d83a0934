import { BinnacleError } from '../../common/errors';
import { truncateText } from '../../common/strings';
import { isSafeFileName } from '../../platform/fs/paths';

// Names of standards, algorithms and models that have the form of a ticket key, such as UTF-8.
const nonProjectPrefixPattern =
  /^(?:UTF|UCS|SHA\d?|MD|CRC|AES|DES|RSA|ECDSA|HMAC|PBKDF|TLS|SSL|HTTP|IPV|ISO|IEC|IEEE|ANSI|ASCII|RFC|PEP|JEP|JSR|CVE|CWE|ECMA|ES|CP|GB|KOI8|BASE|LATIN|WINDOWS|GPT|CLAUDE|OPUS|SONNET|HAIKU|LLAMA|COVID|UTC|GMT|GPL|LGPL|AGPL|MPL|BSD|CC|BY|X86|ARM|AVX|SSE|RS|USB|FIPS|PKCS|SOC|WCAG|BCP|TOP|N)$/;

// L10-20 is a line range, A1-3 a subtask range, and Q1-2030 a quarter.
const numberedPrefixPattern = /^[A-Z]\d+$/;

/** Returns the ticket keys in `text`. Keys with the prefix `project` match case-insensitively. */
export function findTicketKeys(text: string, project?: string): string[] {
  const matches = [...text.matchAll(/(?<![\w-])([A-Za-z][A-Za-z0-9]{1,9})-\d{1,7}(?!\w|[.-]\d)/g)];
  return matches.flatMap(([key, prefix = '']) => {
    const upper = prefix.toUpperCase();
    return upper === project ||
      (prefix === upper && !nonProjectPrefixPattern.test(prefix) && !numberedPrefixPattern.test(prefix))
      ? key.toUpperCase()
      : [];
  });
}

export function isSameTicket(a: string | undefined, b: string | undefined): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}

/** Normalizes `rawInput`. The key is used as a directory name, so this throws unless it is a safe file name. */
export function parseTicketKey(rawInput: string): string {
  const key = rawInput.trim().replace(/^#/, '');
  if (isSafeFileName(key)) return key;
  throw new BinnacleError(
    'invalid-ticket',
    `"${truncateText(rawInput, 60)}" is not a ticket key. Use letters, digits, "-", "_" and ".", as in ABC-123.`,
  );
}
