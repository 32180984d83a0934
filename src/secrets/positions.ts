import { findPatternMatches, type SecretFinding } from './finding';
import { getSecretConfidence, SecretConfidence } from './values';

// Detects unnamed credentials by their position in a command line or a URL.

/** Program patterns, each with the prefix of its secret argument. In most other programs `-p` is a port or parent. */
const commands: [programs: string, before: string][] = [
  [String.raw`mysql\w{0,9}|mariadb[\w-]{0,9}|7za?|unrar`, '-p'],
  [String.raw`sshpass|mongo\w{0,9}|(?:docker|podman|registry|az|oc|cf) login`, '-p ?'],
  ['redis-cli|valkey-cli', '-a '],
  [String.raw`ldap\w{3,9}`, '-w ?'],
  ['sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub', '-P ?'],
  ['ssh-keygen', '-[NP] '],
  ['keytool|jarsigner', '-(?:store|key)pass '],
  ['openssl', String.raw`(?:-k |-pass\w{0,3} pass:)`],
  [
    'curl|http|https|xh',
    String.raw`(?:-[a-zA-Z]{0,5}[uU] ?|-a |--(?:user|proxy-user|auth)[ =])["']?[^\s:"']{0,100}:(?!//)`,
  ],
  ['smbclient', String.raw`-U ?[^\s%]{1,100}%`],
  ['htpasswd', String.raw`-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} \S{1,200} \S{1,100} `],
];

const argument = String.raw`["']?((?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'\x60]{1,200})`;
const otherArguments = String.raw`(?:\\\r?\n|[^\n|;]){0,400}?`;

const positionalPatterns = [
  ...commands.map(
    ([programs, prefix]) => new RegExp(String.raw`\b(?:${programs})(?= )${otherArguments}\s${prefix}${argument}`, 'dg'),
  ),
  new RegExp(
    String.raw`\becho (?:-n )?${argument}["']? ?\|[^\n|]{0,200}(?:-stdin|--with-token|sudo -S|chpasswd)`,
    'dg',
  ),
  /\bIDENTIFIED (?:WITH \w{1,40} )?BY ["']([^"'\n]{1,200})/dgi,
];

const urlPassword = /:\/\/[^\s:/@]{0,100}:([^\s/]{1,200})(?=@)/dg;
// A host without a dot is localhost or a sibling container. The others are reserved for local use and examples.
const fixtureHost =
  /^(?:[^.]*|127\..*|0\.0\.0\.0|host\.docker\.internal|(?:.*\.)?(?:localhost|test|invalid|example(?:\.\w+)?))$/i;

function findUrlPasswords(text: string): SecretFinding[] {
  return findPatternMatches(text, urlPassword, 'context', (value) => !placeholder.test(value)).map((finding) => {
    const host = /^[\w.-]*/.exec(text.slice(finding.end + 1, finding.end + 256))?.[0] ?? '';
    return fixtureHost.test(host) ? finding : { ...finding, evidence: 'use' };
  });
}

export function findPositionalSecrets(text: string): SecretFinding[] {
  // A URL's user name counts as a token only if it is too long and irregular to be an account name.
  const isToken = (user: string): boolean => user.length >= 16 && getSecretConfidence(user) >= SecretConfidence.mixed;
  return [
    // These positions contain only credentials, so only a variable or a placeholder is ignored.
    ...positionalPatterns.flatMap((pattern) =>
      findPatternMatches(text, pattern, 'context', (value) => !placeholder.test(value)),
    ),
    ...findUrlPasswords(text),
    ...findPatternMatches(text, /:\/\/([^\s:/@]{1,200})(?::[^\s/@]{0,40})?@/dg, 'context', isToken),
  ];
}

const placeholder = /^(?:\$\{.*|\$\(.*|\$[A-Za-z_]+|\$[A-Z\d_]+|\{.*\}|<.*>|\[.*\]|%s|[\W_]+)$/;
