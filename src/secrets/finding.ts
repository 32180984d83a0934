/**
 * The reason that text is classified as a secret, in descending confidence: its format (`shape`), its `use` as a
 * password that is assigned or sent to a server, any other surrounding `context`, or mainly its `randomness`.
 */
export type SecretEvidence = 'shape' | 'use' | 'context' | 'randomness';

export interface SecretFinding {
  start: number;
  end: number;
  evidence: SecretEvidence;
}

/**
 * Returns a finding for each match of `pattern` (flags `dg`) that passes `isSecret`. The range is group 1 if there is
 * one, and otherwise the whole match.
 */
export function findPatternMatches(
  text: string,
  pattern: RegExp,
  evidence: SecretEvidence,
  isSecret: (value: string) => boolean = () => true,
): SecretFinding[] {
  const findings: SecretFinding[] = [];
  for (const { indices } of text.matchAll(pattern)) {
    const [start, end] = indices?.[1] ?? indices?.[0] ?? [0, 0];
    if (isSecret(text.slice(start, end))) findings.push({ start, end, evidence });
  }
  return findings;
}
