import { parse, stringify } from 'smol-toml';
import { asObject } from '../../common/json-access';
import { detectSettingsEol, type SettingsFormat } from './settings-format';

/** Matches a table: its header, its key lines, and the preceding blank line. */
const tablePattern = /(?:\r?\n)?(?:^\uFEFF?|\r?\n)[ \t]*(\[[^[\r\n].*)(?:\r?\n[ \t]*[^\s#[].*)*/g;

function parseHeaderPath(header: string): string[] {
  const listKeys = (value: unknown): string[] =>
    Object.entries(asObject(value)).flatMap(([key, inner]) => [key, ...listKeys(inner)]);
  try {
    return listKeys(parse(header));
  } catch {
    // `header` is a line within an array or a multi-line string.
    return [];
  }
}

export const tomlSettingsFormat: SettingsFormat = {
  parse: (text) => parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' }),
  add(text, { path: [outer, inner], value }) {
    const lines = [
      '',
      '',
      ...stringify({ [outer]: { [inner]: value } })
        .trim()
        .split('\n'),
    ];
    return text.replace(/(?:\r?\n)?$/, (eol) => lines.join(detectSettingsEol(text)) + eol);
  },
  remove: (text, isManaged) =>
    text.replace(tablePattern, (match, header: string) => (isManaged(parseHeaderPath(header)) ? '' : match)),
  advice: 'Give each table a [header] of its own, with its keys directly below.',
  empty: '\n',
};
