import type { Payload, Registration } from '../../clients/client';
import { BinnacleError, getErrorMessage } from '../../common/errors';
import { asObject, getNestedValue } from '../../common/json-access';
import { truncateText } from '../../common/strings';
import { readText } from '../../platform/fs/files';
import type { KeyPath, SettingsFormat } from './settings-format';

// Entries are inserted into and removed from a client's settings as contiguous text, which preserves all other bytes.
// Each edit is parsed and compared with the original before it is saved.

async function loadSettingsFormat(file: string): Promise<SettingsFormat> {
  return file.endsWith('.toml')
    ? (await import('./settings-toml')).tomlSettingsFormat
    : (await import('./settings-json')).jsonSettingsFormat;
}

function parseSettings(file: string, text: string, format: SettingsFormat): Payload {
  try {
    return format.parse(text);
  } catch (error) {
    const cause = getErrorMessage(error).split('\n')[0] ?? '';
    throw new BinnacleError(
      'set-up',
      `${file} cannot be read as settings (${truncateText(cause, 200)}). Fix it first.`,
    );
  }
}

/** Returns an empty object if `file` does not exist. Throws if it cannot be parsed. */
export async function readSettings(file: string): Promise<Payload> {
  const text = readText(file);
  return text === undefined ? {} : parseSettings(file, text, await loadSettingsFormat(file));
}

/** The key paths that `registered` created in a settings file. An empty path denotes the file itself. */
export type AddedKeyPaths = string[][];

function isWithin(path: KeyPath, outer: KeyPath): boolean {
  return outer.every((key, depth) => path[depth] === key);
}

/** Serializes each leaf value with its path, except those that match `isManaged`. Empty tables are ignored. */
function listUnmanagedValues(value: unknown, isManaged: (path: KeyPath) => boolean, path: KeyPath = []): string[] {
  if (path.length > 0 && isManaged(path)) return [];
  if (typeof value !== 'object' || value === null || value instanceof Date)
    return [JSON.stringify([path, String(value)])];
  return Object.entries(value)
    .flatMap(([key, inner]) => listUnmanagedValues(inner, isManaged, [...path, key]))
    .sort();
}

function assertUserSettingsUnchanged(
  file: string,
  texts: string[],
  format: SettingsFormat,
  isManaged: (path: KeyPath) => boolean,
): void {
  const [before, after] = texts.map((text) => {
    try {
      return listUnmanagedValues(format.parse(text), isManaged).join();
    } catch {
      return undefined;
    }
  });
  if (before !== after)
    throw new BinnacleError(
      'set-up',
      `Binnacle cannot edit ${file} without touching your own settings there. ${format.advice}`,
    );
}

/** Returns the text of `file` with `entries` added. A user-defined entry at the same path is preserved. */
export async function addRegistration(
  { file, entries }: Registration,
  previous: AddedKeyPaths,
): Promise<{ text: string; added: AddedKeyPaths; theirs: string[] }> {
  const [format, stored] = [await loadSettingsFormat(file), readText(file)];
  const original = stored ?? format.empty;
  const added = new Map((stored === undefined ? [[]] : previous).map((path) => [path.join(), path]));
  const userEntries: string[] = [];
  let text = original;
  for (const entry of entries) {
    const { path, value } = entry;
    const settings = parseSettings(file, text, format);
    const existing = getNestedValue(settings, ...path);
    // Compare only strings, which locate the installation. The user may change other values, such as the tool list.
    const isCurrent = Object.entries(value).every(
      ([key, each]) => typeof each !== 'string' || getNestedValue(existing, key) === each,
    );
    if (existing !== undefined && isCurrent) added.set(path.join(), path);
    if (existing !== undefined && !added.has(path.join())) userEntries.push(path.join('.'));
    if (existing !== undefined && (isCurrent || !added.has(path.join()))) continue;
    for (const createdPath of [path.slice(0, 1), path])
      if (getNestedValue(settings, ...createdPath) === undefined) added.set(createdPath.join(), createdPath);
    text = format.add(
      format.remove(text, (each) => isWithin(each, path)),
      entry,
    );
    assertUserSettingsUnchanged(file, [original, text], format, (each) =>
      entries.some((managed) => isWithin(each, managed.path)),
    );
  }
  return { text, added: [...added.values()], theirs: userEntries };
}

/** Returns the text of `file` without the paths in `added`, or undefined if the file is absent or should be deleted. */
export async function removeRegistration(
  { file, isPluginTable: isAboutUs }: Registration,
  added: AddedKeyPaths,
): Promise<string | undefined> {
  const [format, original] = [await loadSettingsFormat(file), readText(file)];
  if (original === undefined) return undefined;
  parseSettings(file, original, format);
  const isManaged = (path: KeyPath): boolean =>
    added.some((addedPath) => addedPath.length > 1 && isWithin(path, addedPath)) || isAboutUs?.(path) === true;
  const rest = format.remove(original, isManaged);
  assertUserSettingsUnchanged(file, [original, rest], format, isManaged);
  const isEmptied = (path: KeyPath): boolean =>
    added.some((addedPath) => addedPath.length === 1 && addedPath[0] === path.join()) &&
    Object.keys(asObject(getNestedValue(format.parse(rest), ...path))).length === 0;
  const text = format.remove(rest, isEmptied);
  return text === format.empty && added.some((addedPath) => addedPath.length === 0) ? undefined : text;
}
