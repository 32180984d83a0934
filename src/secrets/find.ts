import type { SecretFinding } from './finding';
import { findHeaderSecrets, findNamedSecrets } from './names';
import { findPositionalSecrets } from './positions';
import { findSecretlintSecrets } from './secretlint';
import { findRandomStrings, findTokenSecrets } from './token-patterns';

export type SecretRule = (text: string) => SecretFinding[];

/** Together with secretlint's rules, these produce every finding whose evidence is `shape`. */
export const shapeRules: readonly SecretRule[] = [findTokenSecrets];
export const contextRules: readonly SecretRule[] = [findNamedSecrets, findHeaderSecrets, findPositionalSecrets];
const allRules = [...shapeRules, findRandomStrings, ...contextRules];

/**
 * Returns the findings of `rules` and of secretlint, sorted by `start`. They may overlap: each rule sees the untouched
 * text, so that none hides another's evidence.
 */
export async function findSecrets(text: string, rules: readonly SecretRule[] = allRules): Promise<SecretFinding[]> {
  return [...rules.flatMap((find) => find(text)), ...(await findSecretlintSecrets(text))].sort(
    (a, b) => a.start - b.start,
  );
}
