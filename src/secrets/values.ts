/** Confidence that a value is a secret, independent of its context. */
export const SecretConfidence = {
  /** Code, a path or a placeholder, which refers to a secret without containing it. */
  reference: 0,
  /** May be prose or an identifier. */
  word: 1,
  /** Letters with digits or symbols, typical of user-chosen passwords. */
  mixed: 2,
  /** Typical of generated tokens. */
  random: 3,
} as const;
export type SecretConfidence = (typeof SecretConfidence)[keyof typeof SecretConfidence];

const references = [
  // $TOKEN, ${token}, %TOKEN%, {{ token }}, <token>, [redacted], ***
  /^(?:\$[A-Za-z_]+$|\$[A-Z_][A-Z\d_]*$|[$#%]?[{(]|%\w+%$|<.*>$|\[|[\W_]*$)/,
  // getToken(), env["TOKEN"], Promise<Token>, process.env.TOKEN
  /^[!&*@]?[A-Za-z_$][\w$.?:]*(?:[([<](?:$|["'`{]|.*[)\]>])|\([A-Za-z_.]+$)/,
  /^[!&*@]?[A-Za-z_$]+\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,3})+!?$/,
  // Paths, URLs, options, versions, timestamps and ticket keys
  /^(?:(?:~|\.{1,2})[/\\]|[A-Z]:\\|[a-z]+:\/\/|--?[a-z-]+$|(?:\/[a-z.][a-z\d_.-]*)+\/?$)/,
  /^[\w@./-]+\.[a-z]{1,5}(?::\d+)*$/,
  /^(?:[v^~]?\d+(?:\.\d+)+(?:-[a-z\d.]+)?|\d{4}-\d\d-\d\d[\dT:.Z+-]*|[A-Z]{2,10}-\d{1,6})$/,
  /^(?:true|false|null|nil|none|undefined|unknown|string|number|boolean|required|optional|empty|unset|flag|option)$/i,
];

const uuid = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const joinedWords = /^(?:\p{L}+|\d+)(?:[-_ /'’.,]+(?:\p{L}+|\d+))*=?$/u;
// Prose words with digits: names of standards, and compound adjectives such as `auth0-issued`.
const standard =
  /\b(?:base(?:32|58|64)(?:url)?|(?:sha|aes|rsa|[hrep]s)(?:1|3|128|256|384|512|2048|4096)|utf(?:8|16)|md5|oauth2|argon2(?:id?|d)?|pbkdf2|ed25519|x509|pkcs\d\d?|uuidv?\d)\b/gi;
const adjective = /^[A-Za-z]+\d{1,3}[a-z]?-[a-z]{3,}ed$/;

function isProse(value: string): boolean {
  return /\s/.test(value) || adjective.test(value) || joinedWords.test(value.replace(standard, 'word'));
}

export function getSecretConfidence(value: string): SecretConfidence {
  if (value.length < 4 || references.some((pattern) => pattern.test(value))) return SecretConfidence.reference;
  if (isRandom(value) && !uuid.test(value)) return SecretConfidence.random;
  if (/^(?:\d{6,}|[a-z]{16,})$/.test(value)) return SecretConfidence.mixed;
  return value.length < 6 || isProse(value) ? SecretConfidence.word : SecretConfidence.mixed;
}

/** Identifiers and prose have long runs of one character class, whereas random text changes class often. */
export function isRandom(value: string, maxAverageRunLength = 3.2): boolean {
  if (value.length < 12 || /\s/.test(value)) return false;
  if (/^[\da-f]{32,}$/i.test(value)) return true;
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  const transitions = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g) ?? [];
  return transitions.length >= 4 && runs.join('').length / runs.length <= maxAverageRunLength;
}
