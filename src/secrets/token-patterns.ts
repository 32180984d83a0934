import { findPatternMatches, type SecretFinding } from './finding';
import { isRandom } from './values';

// Detects secrets by their format alone, without context.

// If the END line is missing, the match extends to the end of the base64 data.
const privateKey =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----(?:(?!-----)[^]){0,200}?[A-Za-z\d+/]{32}(?:(?:(?!-----)[^]){0,20000}-----END [A-Z ]{0,40}-----|[\w+/=]*(?:\s{1,20}[\w+/=]{16,}){0,400})/dg;

const buildTokenPattern = (prefixes: readonly string[]): RegExp =>
  new RegExp(String.raw`(?<![\w-])(?:${prefixes.join('|')})`, 'dg');

const providerTokens = buildTokenPattern([
  String.raw`sk-(?:ant|proj)-[\w-]{20,}`,
  String.raw`(?:sk-|[sr]k_live_|whsec_|gh[pousr]_|hf_|gsk_|shp(?:at|ss|ca)_|do[opr]_v1_|sbp_|lin_api_)[A-Za-z\d]{20,}`,
  String.raw`npm_[A-Za-z\d]{36}`,
  String.raw`(?:github_pat_|gl(?:pat|rt|dt)-|dckr_pat_|pypi-AgE|GOCSPX-|hvs\.|ya29\.|AGE-SECRET-KEY-)[\w-]{20,}`,
  String.raw`x(?:ox[abeprs]|app)-\d[\w-]{10,}`,
  String.raw`A[KS]IA[A-Z\d]{16}\b`,
  String.raw`SG\.[\w-]{20,30}\.[\w-]{30,}`,
]);

/** Token formats that are often public, expired or test-only. */
const lowConfidenceTokens = buildTokenPattern([
  String.raw`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
  String.raw`[sr]k_test_\w{16,}`,
  String.raw`AIza[\w-]{30,}`,
  String.raw`sk-(?=[\w-]{0,40}\d)[\w-]{32,}`,
]);

export function findTokenSecrets(text: string): SecretFinding[] {
  return [
    ...findPatternMatches(text, privateKey, 'shape'),
    ...findPatternMatches(text, providerTokens, 'shape'),
    ...findPatternMatches(text, lowConfidenceTokens, 'context'),
  ];
}

export function findRandomStrings(text: string): SecretFinding[] {
  return findPatternMatches(
    blankUrlPrefixes(text),
    /(?<![\w+/-])(?:-[a-z])?([\w+/-]{20,}={0,2})/dg,
    'randomness',
    isGenerated,
  );
}

// Matches a URL's host, simple path segments, and the id after a document segment. Any other part may be a key.
const urlPrefix =
  /https?:\/\/[\w.-]{1,200}(?::\d{1,5})?\/(?:(?:[a-z-]{1,20}|v?\d{1,2})\/){0,9}(?:(?<=\/(?:d|d\/e|docs?|documents?|files?|folders|design|proto|boards?|pages?|channel|playlist)\/)[\w-]{1,200})?/g;

/** Replaces each `urlPrefix` match in `text` with spaces, which preserves all offsets. */
function blankUrlPrefixes(text: string): string {
  return text.replace(urlPrefix, (prefix) => ' '.repeat(prefix.length));
}

/** Excludes SHAs and UUIDs, which use one letter case, and base64 checksums, which start with their algorithm. */
function isGenerated(word: string): boolean {
  const sample = word.slice(0, 400);
  const caseTransitionCount = sample.match(/[a-z]\d*[A-Z]/g)?.length ?? 0;
  return (
    caseTransitionCount >= sample.length / 12 && /\d/.test(sample) && !/^sha\d+-/.test(sample) && isRandom(sample, 2.6)
  );
}
