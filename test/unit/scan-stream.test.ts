import { createCipheriv } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findLeaks } from '../../src/secrets/leaks';
import { scanStream } from '../../src/secrets/scan-stream';
import { splitIntoWindows } from '../../src/secrets/text-windows';

const randomValue = ['k9Rt2', 'Wm5Qa', 'Lz8Vc', 'N3pXe', '7GbJ4', 'sYh6D', 'u1FoTq'].join('');
const token = ['ghp', randomValue].join('_');

function createSeededBytes(byteCount) {
  return createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(byteCount));
}

async function collectItems(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

function scanContent(content, path = 'data') {
  return collectItems(scanStream([Buffer.from(content)], path, findLeaks));
}

test.each([
  [token, token],
  [`contraseña = "${randomValue}"`, randomValue],
])('match %# is found whole at every offset around a window boundary and a chunk boundary', async (text, value) => {
  const [{ body }] = await collectItems(splitIntoWindows([Buffer.alloc(200_000, '\n')]));
  for (let offset = body.length - text.length - 1; offset <= body.length + 1; offset++) {
    const bytes = Buffer.from('\n'.repeat(offset) + text + '\n'.repeat(8000));
    const chunks = [bytes.subarray(0, body.length), bytes.subarray(body.length)];
    const matches = await collectItems(scanStream(chunks, 'data', findLeaks));
    expect(matches.length).toBeGreaterThan(0);
    expect(matches).toEqual(matches.map(() => ({ value, line: offset + 1 })));
  }
});

test('a token in UTF-16 text is found', async () => {
  expect(await scanContent(Buffer.from(`\uFEFFfirst\r\n${token}\r\n`, 'utf16le'))).toContainEqual({
    value: token,
    line: 2,
  });
});

test('a password between NUL bytes is found without the bytes that follow it', async () => {
  expect(await scanContent(`\0password=${randomValue}\0\u0001other`)).toEqual([{ value: randomValue, line: 1 }]);
});

test('random bytes and a lockfile have no match', async () => {
  expect(await scanContent(createSeededBytes(4e6))).toEqual([]);
  expect(await scanContent('\0pw=a1\u0001B2\u0002c3\u0003D4\u0004e5\0')).toEqual([]);
  expect(
    await scanContent(readFileSync(new URL('../../package-lock.json', import.meta.url)), 'package-lock.json'),
  ).toEqual([]);
});

test('a second version of a file is scanned only around its insertion', async () => {
  const text = createSeededBytes(500_000).toString('hex');
  const scannedWindows = new Set<string>();
  await collectItems(scanStream([Buffer.from(text)], 'data', findLeaks, scannedWindows));
  const windowCount = scannedWindows.size;
  const edited = Buffer.from(`${text.slice(0, 300_000)} ${token} ${text.slice(300_000)}`);
  expect(await collectItems(scanStream([edited], 'data', findLeaks, scannedWindows))).toContainEqual({
    value: token,
    line: 1,
  });
  expect(scannedWindows.size - windowCount).toBeLessThan(windowCount / 5);
});
