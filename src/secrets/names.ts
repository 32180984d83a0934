import { foldCaseAndAccents } from '../common/strings';
import { findPatternMatches, type SecretFinding } from './finding';
import { getSecretConfidence, SecretConfidence } from './values';

// Detects a credential name followed by a value. The more specific the name and the more explicit the assignment, the
// lower the confidence that the value itself needs.

const password = /(?:password|passwd|passphrase|passcode|contrasena)$|^(?:pass|pwd?|psk|pin|clave)$/;
const credential = /(?:secret|token|(?:api|access|secret)key)$|^(?:credentials?|creds)$/;
const ambiguousCredential = /^(?:key|auth|sig|signature|salt|cookie|session|sessionid|sid|dsn|pat)$/;
const secretKeyQualifier = /^(?:api|access|private|secret|master|signing|encryption|license|account|auth|app|client)$/;
const metadataSuffix =
  /^(?:id|name|type|kind|file|path|dir|url|uri|endpoint|header|field|label|hash|sha|digest|ttl|length)$/;
const credentialKeyword =
  /pass|pw|psk|pin|clave|contrase|secret|token|key|cred|auth|sig|salt|cookie|session|sid|dsn|pat/gi;

interface CredentialName {
  /** The minimum confidence of a value in an explicit assignment. */
  minConfidence: SecretConfidence;
  /** Passwords are user-chosen, so they may be dictionary words. */
  isPassword: boolean;
}

function classifyName(name: string, wordBefore: string): CredentialName | undefined {
  const words = foldCaseAndAccents(name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ')).match(/[a-z]+/g) ?? [];
  const last = words.at(-1) ?? '';
  if (metadataSuffix.test(last)) return undefined;
  // Without a qualifier, short names such as `pass` and `pin` are also common non-credential words.
  if (password.test(last))
    return words.length > 1 || last.length > 5 || name === last.toUpperCase()
      ? { minConfidence: SecretConfidence.word, isPassword: last.length > 5 || words.length > 1 }
      : { minConfidence: SecretConfidence.mixed, isPassword: false };
  const createNonPasswordName = (minConfidence: SecretConfidence): CredentialName => ({
    minConfidence,
    isPassword: false,
  });
  if (credential.test(last) || (last === 'key' && secretKeyQualifier.test(words.at(-2) ?? wordBefore.toLowerCase())))
    return createNonPasswordName(SecretConfidence.word);
  if (words.some((word) => password.test(word) || credential.test(word)) || /_KEY$/.test(name))
    return createNonPasswordName(SecretConfidence.mixed);
  return ambiguousCredential.test(last) ? createNonPasswordName(SecretConfidence.random) : undefined;
}

// Matches the closing delimiters of a name, as in `"name"`, `['name']` or `**name**`, and the separator after them.
const separatorPattern = new RegExp(
  String.raw`(?:\\?["'\x60*\]]){0,3}(?:` +
    String.raw`(?<sign>(?:: ?[A-Za-z]{3,9} (?==))?[ \t]{0,40}(?::=|=>|[:=：](?![:=])|>(?=[^<\n]{1,200}</)))(?:\*\*|__)?[ \t]{0,40}` +
    String.raw`|(?<=["'])(?:, ?|\svalue=|,?\s{1,40}"?value"?: )(?=["'])|\r?\n {1,40}value: ` +
    String.raw`|(?<verb>(?: (?:for|of|de)(?: [\w.@-]{1,30}){1,3})?(?: (?:is|was|es|now|to)){1,2}:? |(?: (?:for|of)(?: [\w.@-]{1,30}){1,3}): )` +
    String.raw`|(?<space>[ \t]{1,40}))`,
  'y',
);
const quotedValue = /(\\?["'`])((?:(?!\1)(?:\\.|[^\n\\])){1,4000})\1/dy;
// An ampersand ends a value only if it starts the next URL parameter.
const bareValue = /["'`]?((?:(?!<\/|\]\(|[&;][\w ]{1,40}=)[^\s"'`]){1,100})/dy;
const restOfValue = /[^\s"'`<&;]*/y;
// Only a prefix of a value is classified, so that a long token with many names is not rescanned for each.
const maxClassifiedLength = 100;

// Words are read only around a match of `credentialKeyword`: tokenizing all the text would dominate the scan time.
const precedingWords = /(?<=(?:([\p{L}\d_-]{1,200})[^\p{L}\d_-]{1,200})?([\p{L}\d_-]{0,200}))/uy;
const restOfWord = /[\p{L}\d_-]{1,200}/uy;

export function findNamedSecrets(text: string): SecretFinding[] {
  const findings: SecretFinding[] = [];
  for (let offset = 0, keywordMatch; (keywordMatch = execFromIndex(credentialKeyword, text, offset));) {
    const [, wordBefore = '', prefix = ''] = execFromIndex(precedingWords, text, keywordMatch.index) ?? [];
    const word = prefix + (execFromIndex(restOfWord, text, keywordMatch.index)?.[0] ?? '');
    const start = keywordMatch.index - prefix.length;
    const name = classifyName(word, wordBefore);
    const end = start + word.length;
    const finding = name && findAssignedSecret(text, end, name, getNameRole(word, text.charAt(start - 1), wordBefore));
    if (finding) findings.push(finding);
    offset = finding?.end ?? end;
  }
  return findings;
}

/**
 * The syntactic role of a name. Unlike a prose `word`, an `option` or `setting` takes the next argument as its value.
 */
type NameRole = 'option' | 'setting' | 'word';

function getNameRole(name: string, characterBefore: string, wordBefore: string): NameRole {
  if (name.startsWith('--')) return 'option';
  return name.includes('_') || characterBefore === '.' || /^set(?:x|env)?$/.test(wordBefore) ? 'setting' : 'word';
}

function execFromIndex(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}

function findAssignedSecret(
  text: string,
  index: number,
  name: CredentialName,
  role: NameRole,
): SecretFinding | undefined {
  const separator = execFromIndex(separatorPattern, text, index);
  if (!separator) return undefined;
  const from = index + separator[0].length;
  const quoted = execFromIndex(quotedValue, text, from)?.indices?.[2];
  const [start, stop] = quoted ?? execFromIndex(bareValue, text, from)?.indices?.[1] ?? [from, from];
  const value = quoted ? text.slice(start, stop) : trimTrailingPunctuation(text.slice(start, stop));
  const end = start + value.length;

  const { sign: operator, verb, space } = separator.groups ?? {};
  const isOption = role === 'option';
  const isInSentence = (verb ?? space) !== undefined && !isOption;
  const isAtLineEnd = name.isPassword && /^\r?(?:\n|$)/.test(text.slice(end, end + 2));
  const isLiteral = isInSentence
    ? name.isPassword && /["']/.test(text.charAt(from))
    : quoted !== undefined || isOption || isAtLineEnd || separator[0] === '=' || operator === '>';
  const isArgument = isOption || (role === 'setting' && !/^[\w.-]+=[^=]/.test(value));
  const nonLiteralConfidence =
    space !== undefined && !isArgument && !name.isPassword ? SecretConfidence.random : SecretConfidence.mixed;
  const minConfidence = Math.max(name.minConfidence, isLiteral ? SecretConfidence.word : nonLiteralConfidence);
  const confidence = getSecretConfidence(value.slice(0, maxClassifiedLength));
  // `token=accessToken` references a variable, and `"token": "Paste it here"` is a label.
  const isCode =
    confidence === SecretConfidence.word &&
    (quoted ? !name.isPassword && /\s/.test(value) : isCredentialIdentifier(value));
  if (confidence < minConfidence || isCode) return undefined;
  const isUsed = name.isPassword && operator !== undefined;
  const isTruncated = !quoted && stop - start === maxClassifiedLength;
  return {
    start,
    end: isTruncated ? stop + (execFromIndex(restOfValue, text, stop)?.[0].length ?? 0) : end,
    evidence: name.minConfidence === SecretConfidence.random ? 'randomness' : isUsed ? 'use' : 'context',
  };
}

function isCredentialIdentifier(value: string): boolean {
  return /^[A-Za-z_]+$/.test(value) && /[a-z][A-Z]|_|^token$/.test(value) && classifyName(value, '') !== undefined;
}

/** Removes trailing punctuation that belongs to the surrounding sentence or code. */
function trimTrailingPunctuation(value: string): string {
  const closing = /[([{]/.test(value) ? '.,;:?*\\' : '.,;:?*\\)]}';
  let end = value.length;
  while (end > 0 && closing.includes(value.charAt(end - 1))) end--;
  return value.slice(0, end);
}

const headers = [
  /\bAuthorization\\?["']?[:=,][ \t]{0,9}\\?["']?[A-Za-z-]{3,20} ([\w.~+/=:-]{8,})/dgi,
  /\bBearer[ \t]{1,9}([\w.~+/=-]{8,})/dgi,
];

/** Finds credentials in HTTP headers, where an authentication scheme may precede the value. */
export function findHeaderSecrets(text: string): SecretFinding[] {
  const isSecret = (value: string): boolean =>
    getSecretConfidence(value) >= SecretConfidence.mixed || /.[A-Z].*[A-Z]\w*[a-z]/.test(value.slice(0, 200));
  return [
    ...headers.flatMap((pattern) => findPatternMatches(text, pattern, 'context', isSecret)),
    ...findPatternMatches(text, /\bCookie: ?([\w.-]{1,80}=[^\s"']+(?: [\w.-]{1,80}=[^\s"']+){0,50})/dgi, 'context'),
  ];
}
