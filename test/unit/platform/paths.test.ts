import { posix, win32 } from 'node:path';
import { expect, it } from 'vitest';
import { getRelativePathWithin, isSafeFileName, toPathKey } from '../../../src/platform/fs/paths';

it.each([
  [win32, 'C:\\dev\\shop', 'c:\\DEV\\shop\\src\\a.ts', 'src/a.ts'],
  [win32, 'C:\\dev\\shop', 'C:/dev/shop/src', 'src'],
  [win32, 'C:\\dev\\shop', 'D:\\dev\\shop\\a.ts', undefined],
  [win32, 'C:\\dev\\shop', 'C:\\dev\\shop-2\\a.ts', undefined],
  [win32, '\\\\host\\share\\shop', '\\\\host\\share\\shop\\a', 'a'],
  [posix, '/dev/shop', '/dev/shop/..dots/a', '..dots/a'],
  [posix, '/dev/shop', '/dev/Shop/a', undefined],
  [posix, '/dev/shop', '/dev/shop/a/../../b', undefined],
])('pathWithin %#', (platform, directory, file, expected) =>
  expect(getRelativePathWithin(directory, file, platform)).toBe(expected),
);

it.each([
  ['win32', 'C:\\Dev\\Shop\\', 'c:/dev/shop', true],
  ['darwin', '/Users/dev/Café', '/users/dev/cafe\u0301', true],
  ['linux', '/dev/Shop', '/dev/shop', false],
] as const)('on %s, compares the path keys of %s and %s', (platformName, a, b, expected) =>
  expect(toPathKey(a, platformName) === toPathKey(b, platformName)).toBe(expected),
);

it('accepts safe file names, and rejects paths, reserved names and overlong names', () => {
  expect(['ABC-12', 'a.b_c', '7'].filter(isSafeFileName)).toHaveLength(3);
  expect(
    ['', '..', '../a', 'a/b', 'a\\b', 'C:a', 'CON', 'nul.md', 'a.', '-a', 'a'.repeat(200)].filter(isSafeFileName),
  ).toEqual([]);
});
