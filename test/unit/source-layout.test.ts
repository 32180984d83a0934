import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const sourceDirectory = join(import.meta.dirname, '../../src');
const files = readdirSync(sourceDirectory, { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.ts'),
);

/** Includes type-only and dynamic imports, which ESLint's rule for cycles ignores. */
function listImports(file: string) {
  const { importedFiles } = ts.preProcessFile(readFileSync(join(sourceDirectory, file), 'utf8'));
  return importedFiles
    .map(({ fileName }) => `${join(dirname(file), fileName)}.ts`)
    .filter((path) => files.includes(path));
}

it('the source has no import cycle', () => {
  const [visited, cycles] = [new Set<string>(), [] as string[]];
  const visit = (file: string, ancestors: string[]) => {
    if (ancestors.includes(file)) cycles.push([...ancestors.slice(ancestors.indexOf(file)), file].join(' > '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of listImports(file)) visit(imported, [...ancestors, file]);
  };
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});

it('no source directory has more than 15 files', () => {
  const directories = files.map(dirname);
  const isTooLarge = (directory: string) => directories.filter((other) => other === directory).length > 15;
  expect([...new Set(directories)].filter(isTooLarge)).toEqual([]);
});
