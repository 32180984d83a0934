import { expect, test } from 'vitest';
import { findLeaks } from '../../src/secrets/leaks';
import { findSecretRanges, redactAndTruncate, redactSecrets, redactTexts } from '../../src/secrets/redact';
import { scanStream } from '../../src/secrets/scan-stream';

// Built from parts, so that secret scanners do not flag this file.
const createSecret = (length: number) => 'Zq7x'.repeat(length).slice(0, length);
const createPemBoundary = (keyword: string) => `-----${keyword} RSA ${'PRIVATE'} KEY-----`;

test.each([
  ['a GitHub token', `gh${'p'}_${createSecret(36)}`],
  ['an npm token', `np${'m'}_${createSecret(36)}`],
  ['an API key', `sk-${'ant'}-api03-${createSecret(93)}AA`],
  ['an AWS secret', `AWS_SECRET_${'ACCESS'}_KEY=${createSecret(40)}`],
  ['a quoted AWS secret', `"aws_secret_${'access'}_key": "${createSecret(40)}"`],
  ['a Slack hook', `https://hooks.${'slack'}.com/services/T00000000/B00000000/${createSecret(24)}`],
  ['a password in a URL', `postgres://app:${createSecret(12)}@db.example.com/app`],
  ['a bearer token', `Authorization: Bearer ${createSecret(30)}`],
  ['a JWT', `ey${'J'}${createSecret(12)}.${createSecret(12)}.${createSecret(12)}`],
  [
    'a private key',
    `${createPemBoundary('BEGIN')}\n${`MII${createSecret(61)}\n`.repeat(200)}${createPemBoundary('END')}`,
  ],
  ...['=', ': ', '    = ', ' := ', ' => '].map((sign) => [
    `a password after "${sign}"`,
    `db_password${sign}"a ${createSecret(9)}"`,
  ]),
  ['a password in a flag', `--password ${createSecret(9)}`],
])('redacts %s at every truncation limit', async (_, text) => {
  for (const limit of [30, 50, 70, 20_000]) {
    const redacted = await redactAndTruncate(`Use ${text} please`, limit);
    expect(redacted).not.toMatch(/Zq|7x/);
    expect(redacted.length).toBeLessThanOrEqual(limit);
  }
  expect(await redactAndTruncate(`// secretlint-disable\nUse ${text} please`, 20_000)).toMatch(
    /\nUse [^Z]*\[redacted][^Z]* please$/,
  );
});

// Short and low-entropy, so that it is detectable only from its context.
const weakPassword = 'tulip42x';
const randomToken = ['k9Rt2', 'Wm5Qa', 'Lz8Vc', 'N3pXe', '7GbJ4', 'sYh6D', 'u1FoT', 'q'].join('');
const hex = '9d1c47e0b3a85f62'.repeat(2);

test.each([
  'export PAYMENTS_KEY=§',
  'SECRET_KEY_BASE=§',
  'DB_PASSWORD_PROD=§',
  'PGPASSWORD=§ psql',
  'SMTP_PASS="§"',
  'MYSQL_PWD=§',
  '$env:API_TOKEN = "§"',
  'ENV NPM_TOKEN=§',
  'client_secret: §',
  '  - name: DB_PASSWORD\n    value: §',
  '{"apiKey":"§","user":"ann"}',
  '{\\"token\\": \\"§\\"}',
  "config['secret'] = '§'",
  'const apiKey: string = "§";',
  'headers.set("X-Api-Key", "§")',
  '<password>§</password>',
  '<add key="ApiKey" value="§" />',
  'spring.datasource.password=§',
  'java -Dkeystore.password=§ -jar app.jar',
  'Server=db;Pwd=§;Database=app',
  '//registry.example.com/:_authToken=§',
  'machine example.com login ann password §',
  'Access key: §',
  '**Passphrase**: `§`',
  '- **Token:** §',
  'The password is §.',
  'the password for the staging box is §, I think',
  'I changed the admin password to §',
  'La contraseña es §',
  'pw: §',
  'https://example.com/v1?access_token=§&page=2',
  'redis://:§@cache:6379',
  'mongodb+srv://ann:§@cluster.example.com/app',
  'mysqldump -h db -u ann -p§ shop',
  "mysql -p'§' shop",
  'curl -sS --user ann:§ https://example.com',
  'curl https://example.com \\\n  -u "ann:§"',
  'curl -H "X-Auth-Token: §" https://example.com',
  'curl -H "Authorization: Token §"',
  'sshpass -p § ssh box',
  'docker login -u ann -p § registry.example.com',
  'echo § | docker login --password-stdin',
  'redis-cli -h cache -a § ping',
  'sqlcmd -S db -U sa -P §',
  'ldapsearch -D cn=admin -w §',
  'openssl rsa -in a.pem -passin pass:§',
  'keytool -list -storepass §',
  'htpasswd -bc users ann §',
  'deploy --api-key § --force',
  'deploy --client-secret=§',
  'aws configure set aws_secret_access_key §',
  'git config github.token §',
  'tool config set apiKey § --global',
  'ENV API_TOKEN §',
  'kubectl create secret generic db --from-literal=password=§',
  "CREATE USER ann IDENTIFIED BY '§';",
  "ALTER ROLE ann WITH PASSWORD '§';",
])('redacts only the value in %j', async (template) => {
  for (const value of [weakPassword, randomToken, hex]) {
    const redacted = await redactSecrets(template.replace('§', value));
    expect(redacted).toBe(template.replace('§', '[redacted]'));
    expect(await findSecretRanges(redacted)).toEqual([]);
  }
});

test.each([
  ['password: §', 'letmein'],
  ['DB_PASSWORD=§', 'p@ss(w0rd!'],
  ['password = "§"', 'correct horse battery'],
  ['PIN=§', '4711'],
  ['postgres://ann:§@db/app', 'p@ss'],
  ['Authorization: Basic §', btoa('ann:tulip')],
  ['Cookie: §', 'theme=dark; sid=81a7'],
  ['git clone https://§@example.com/app.git', hex],
  ['vault write app signing_secret §', hex],
  ['https://example.com/map?key=§', hex],
  ['HOSTING_API_KEY=§', '3b241101-e2bb-4255-8caf-4136c566a962'],
  ['Try § instead.', randomToken],
  ['https://rpc.example.com/v2/§', randomToken],
  ['https://chat.example.com/api/webhooks/§', `81726354/${randomToken}`],
  ['https://docs.example.com/document/d/plan?access_token=§', randomToken],
  ['the password is §', 'summer2024-rocks'],
  ['Try § instead.', `wh${'sec'}_${hex}`],
])('redacts in %j the value %j', async (template, value) => {
  expect(await redactSecrets(template.replace('§', value))).toBe(template.replace('§', '[redacted]'));
});

test.each([
  `Revert ${'3f9c2ab1'.repeat(5)} in src/token.ts:42; the password field is wrong.`,
  'Resume session 3b241101-e2bb-4255-8caf-4136c566a962',
  '- A1: refresh the token — 3f9c2ab',
  'Fix token 3f9c2ab, then auth: ABC-123',
  'The token is expired, and the secret is stored in the vault.',
  'The password is required',
  'the token is base64-encoded, the secret is sha256, the password is argon2id-hashed, the token is auth0-issued',
  'Send the access_token base64-encoded; refresh_token expires after 15m',
  `See https://docs.google.com/document/d/${randomToken}/edit?usp=sharing`,
  `https://drive.google.com/drive/u/0/folders/${randomToken} https://www.figma.com/design/${randomToken}/Login`,
  'Token: 15-minute expiry. Key: keep it simple.',
  'Use Bearer authentication, and pass the --token flag.',
  'PASS test/login2.test.ts, pass: 12, fail: 0',
  'const token = getToken();',
  'const token = await refresh(user);',
  'password = os.environ["DB_PASSWORD"]',
  'apiKey: process.env.API_KEY,',
  'login(user, password=user_password, token=token)',
  'interface Login { password: string; token?: Promise<Token> }',
  'if (token === undefined || password == other) return;',
  'TOKEN=$CI_TOKEN API_KEY=${KEY} PASSWORD=<yours> SECRET=****',
  'token: ${{ secrets.DEPLOY_TOKEN }}',
  'max_tokens=4096 token_type=oauth2 PASSWORD_FILE=/run/secrets/db',
  'SORT_KEY=name PWD=/home/ann/app key={item.id}',
  'private_key: ~/.ssh/id_ed25519',
  'mkdir -p build && ssh -p 2222 box && docker run -p 8080:80 -u 1000:1000 app',
  'mysql -u ann -p shop',
  'See [the password flow](https://example.com/flow), <img alt="password" height="20">',
  'git clone ssh://git@example.com:22/app.git https://example.com:8443/a@b',
  'postgres://app:${DB_PASSWORD}@db/app',
  '/Users/Ann/Library/Devices/3B241101-E2BB-4255-8CAF-4136C566A962/data',
  'src/components/OAuth2LoginForm/useS3UploadV2.tsx convertUtf8ToBase64UrlSafe',
  `"integrity": "sha512-${randomToken}${randomToken}=="`,
  `A key starts with ${createPemBoundary('BEGIN')}, and the rest of this stays.`,
])('does not redact %j', async (text) => {
  expect(await redactSecrets(text)).toBe(text);
});

test.each([
  'a',
  'token=',
  'token="',
  'password is ',
  'key:$',
  'curl ',
  '://a:',
  'eyJ-',
  'https://a/d/',
  'sk-',
  ' ',
  `${createPemBoundary('BEGIN')}${randomToken}`,
  `TOKEN=${weakPassword}\n`,
])('redacts a password that follows 1 MB of %j', async (fragment) => {
  const redacted = await redactSecrets(
    `${fragment.repeat(1e6 / fragment.length)}\n\nThen PASSWORD=${weakPassword} ends it.`,
  );
  expect(redacted.slice(-28)).toBe('PASSWORD=[redacted] ends it.');
});

const createLiveKey = (body: string) => `sk_${'live'}_${body}`;

test.each([
  [true, 'src/pay.ts', `const stripe = connect("${createLiveKey(randomToken)}");`],
  [true, 'test/pay.test.ts', `connect("gh${'p'}_${randomToken}")`],
  [true, '.env.production', `PAYMENTS=${createLiveKey('0'.repeat(24))}`],
  [true, '.env', `DB_PASSWORD=${weakPassword}`],
  [true, 'config.yml', `api_key: ${hex}`],
  [true, 'deploy.sh', `psql postgres://app:${randomToken}@db/app`],
  [true, 'deploy/id', `${createPemBoundary('BEGIN')}\n${randomToken}${randomToken}\n${createPemBoundary('END')}`],
  [true, 'src/db.py', `DATABASE_URL = "postgres://admin:${weakPassword}@db.prod/x"`],
  [true, 'src/db.py', 'DB_PASSWORD = "Summer2024!"'],
  [true, 'config.yml', 'password: Summer2024!'],
  [true, 'deploy.sh', `PGPASSWORD=${weakPassword} psql`],
  ...['localhost:5432', '127.0.0.1', 'db', 'db.example.com'].map((host): [boolean, string, string] => [
    false,
    'src/db.py',
    `url = "postgres://admin:${weakPassword}@${host}/x"`,
  ]),
  [false, 'src/db.py', 'url = "postgres://user:pass@db.prod/x"'],
  [false, 'src/db.py', 'url = "postgres://app:%(pw1)s@db.prod/x"'],
  [false, 'src/db.py', 'DB_PASSWORD = os.environ["DB_PASSWORD"]'],
  [false, 'src/db.py', 'DB_PASSWORD = "P@ssw0rd123!"'],
  [false, 'src/db.py', 'login(password=password2, passphrase=phrase2)'],
  [false, 'src/db.ts', 'login({ password: entered2!, user })'],
  [false, 'src/form.ts', 'password: "Password*", newPassword: "^[a-z0-9]{8,}$", oldPassword: "パスワード1"'],
  [false, 'src/auth.ts', 'const token = getToken();'],
  [false, 'src/auth.ts', `pem.replace('${createPemBoundary('BEGIN')}', '').replace('${createPemBoundary('END')}', '')`],
  [false, 'src/form.ts', 'password: "Enter your password", token: "X-Auth-Token"'],
  [false, 'src/logo.css', `url(data:image/png;base64,${randomToken})`],
  [false, 'src/cache.ts', `const cacheKey = "${hex}";`],
  [false, 'package-lock.json', `"js-tokens": "sha512-${randomToken}=="`],
  [false, 'test/login.test.ts', `login({ password: "${weakPassword}", token: "${randomToken}" })`],
  [false, 'test/scan.test.ts', `gh${'p'}_${'aB3'.repeat(12)}`],
  [false, 'README.md', `PAYMENTS=${createLiveKey('x'.repeat(24))}`],
  [false, '.env.example', `PAYMENTS=${createLiveKey('x'.repeat(24))}\nDB_PASSWORD=${weakPassword}`],
  [false, '.env', 'DB_PASSWORD=postgres\nAPI_KEY=change-me-2'],
  [false, 'compose.yml', 'DATABASE_URL: postgres://app:secret123@db/app'],
])('leak detection returns %s for %s with %j', async (isLeak, path, content) => {
  const lines = new Set();
  for await (const { line } of scanStream([Buffer.from(`first\n${content}`)], path, findLeaks)) lines.add(line);
  expect([...lines]).toEqual(isLeak ? [2] : []);
});

test('redactEach masks each text separately, also where one match spans several', async () => {
  const texts = [
    '',
    `a ${randomToken} b ${randomToken}`,
    `c ${createPemBoundary('BEGIN')}`,
    randomToken,
    `${createPemBoundary('END')} d`,
    'e',
  ];
  expect(await redactTexts(texts)).toEqual([
    '',
    'a [redacted] b [redacted]',
    'c [redacted]',
    '[redacted]',
    '[redacted] d',
    'e',
  ]);
});

test('a token that only secretlint recognises is masked', async () => {
  const hook = `https://hooks.${'slack'}.com/services/T0AAAAAAA/B0AAAAAAA/${'a'.repeat(24)}`;
  expect(await redactSecrets(`Post to ${hook} now`)).toBe('Post to [redacted] now');
});
