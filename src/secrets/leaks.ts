import { contextRules, findSecrets, shapeRules } from './find';
import type { SecretEvidence, SecretFinding } from './finding';
import { getSecretConfidence, SecretConfidence } from './values';

// A false positive here blocks a commit, whereas in redaction it only masks a word, so the threshold is higher.

const sampleFile =
  /(?:^|[/._-])(?:tests?|specs?|testdata|fixtures?|mocks?|examples?|samples?|templates?|dist|docs?|lock|snap|sum|md|rst)(?:$|[/._-])/i;
const credentialsFile =
  /(?:^|\/)(?:\.env(?:\.[\w.]+)?|[\w.-]+\.env|\.(?:npm|net|pypi|env)rc|credentials|secrets?\.\w+)$/;
const settingsFile = /(?:\.(?:ya?ml|ini|cfg|conf|cnf|properties|xml|config|(?:ba|z)?sh)|Dockerfile|Makefile)$/;

const placeholder = /example|sample|dummy|fake|placeholder|change.?me|your|(?<![a-z])test|x{5}|0{8}/i;
const sequentialOrRepeated = /abcdef|123456|(.{1,8})\1{3}/i;
// A generic password word or account name, with optional digits or symbols: secret123, P@ssw0rd!, admin1.
const commonPassword =
  /^(?:my|db|top|super|new|old|[\W\d_])*(?:p[a@][s$]{2}(?:w[o0]r?d)?|pwd?|s[e3]cr[e3]t|admin|root|user|guest|postgres|mysql|dev|local|foo|bar|abc)(?:pass(?:word)?)?[\W\d_]*$/i;
// Regular expressions, templates, labels and non-ASCII text are unlikely to be passwords.
const nonPasswordSyntax = /[^!-~]|[\\<>{}[\]|]|\$\(|%\(|%[sdv]\b|^[\w-]*[:.…]+$/;

function isUserPassword(value: string): boolean {
  return (
    /[a-z]/i.test(value) && /\d|[!@#$%&*]/.test(value) && !nonPasswordSyntax.test(value) && !commonPassword.test(value)
  );
}

function isLeak(value: string, evidence: SecretEvidence, path: string, before: string): boolean {
  const isSample = sampleFile.test(path);
  const isCredentialsFile = !isSample && credentialsFile.test(path);
  if (evidence === 'shape')
    return isCredentialsFile || !(placeholder.test(value) || (isSample && sequentialOrRepeated.test(value)));
  if (evidence === 'randomness' || isSample || placeholder.test(value)) return false;
  const confidence = getSecretConfidence(value);
  if (confidence !== SecretConfidence.mixed) return confidence === SecretConfidence.random;
  // In code, a value outside a string literal or a URL is a variable.
  const isData = /["'`]/.test(before.slice(-1)) || /:\/\/[^\s/]*:$/.test(before) || settingsFile.test(path);
  return (isCredentialsFile && value.length >= 8) || (evidence === 'use' && isData && isUserPassword(value));
}

/** Control characters and invalid UTF-8, which end a value in binary data. */
const nonText = /[^\P{Cc}\t\r\n]|\uFFFD/u;

/** Returns the secrets in `text` that are very likely real, sorted by `start`. `path` is the file that holds `text`. */
export async function findLeaks(text: string, path: string): Promise<SecretFinding[]> {
  const findings = await findSecrets(text, sampleFile.test(path) ? shapeRules : [...shapeRules, ...contextRules]);
  return findings.flatMap(({ start, end, evidence }) => {
    const [value = ''] = text.slice(start, end).split(nonText, 1);
    const before = text.slice(Math.max(0, start - 110), start);
    return isLeak(value.slice(0, 200), evidence, path, before) ? { start, end: start + value.length, evidence } : [];
  });
}
