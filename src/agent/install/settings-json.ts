import {
  createScanner,
  findNodeAtLocation,
  parse,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { asObject } from '../../common/json-access';
import { detectSettingsEol, type KeyPath, type SettingsFormat } from './settings-format';

// The edit functions of jsonc-parser reformat adjacent lines, so only its node offsets are used.

const options = { allowTrailingComma: true, allowEmptyContent: true };

/** Replaces the byte order mark with a space, which preserves offsets. */
const maskByteOrderMark = (text: string): string => text.replace(/^\uFEFF/, ' ');

function insertMember(text: string, object: Node, depth: number, key: string, value: unknown): string {
  const newLine = detectSettingsEol(text) + '  '.repeat(depth);
  const member = `\n${JSON.stringify(key)}: ${JSON.stringify(value, undefined, 2)}`.replaceAll('\n', newLine);
  const start = object.offset + 1;
  return text.slice(0, start) + member + (object.children?.length ? ',' : '') + text.slice(start);
}

/** Returns the offset of the comma that follows the member, if any. */
function findTrailingComma(text: string, { offset, length }: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

function removeMember(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = findTrailingComma(text, member) ?? (previous && findTrailingComma(text, previous));
  // Preserve the newline that terminates a preceding line comment.
  const prefix = text.slice(0, member.offset);
  const start = /\/\/[^\n]*\n\s*$/.test(
    prefix.slice(previous ? previous.offset + previous.length : member.parent?.offset),
  )
    ? prefix.length
    : prefix.trimEnd().length;
  const deletedRanges = [[start, member.offset + member.length], ...(comma === undefined ? [] : [[comma, comma + 1]])];
  return deletedRanges
    .sort(([a = 0], [b = 0]) => b - a)
    .reduce((rest, [from, to]) => rest.slice(0, from) + rest.slice(to), text);
}

function findMember(
  object: Node | undefined,
  isManaged: (path: KeyPath) => boolean,
  path: KeyPath = [],
): Node | undefined {
  for (const member of object?.type === 'object' ? (object.children ?? []) : []) {
    const [key, value] = member.children ?? [];
    const inner = [...path, String(key?.value)];
    const found = isManaged(inner) ? member : findMember(value, isManaged, inner);
    if (found) return found;
  }
  return undefined;
}

export const jsonSettingsFormat: SettingsFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(maskByteOrderMark(text), errors, options);
    const [firstError] = errors;
    if (firstError)
      throw new Error(
        `${printParseErrorCode(firstError.error)} on line ${text.slice(0, firstError.offset).split('\n').length}`,
      );
    if (value !== undefined && (value !== asObject(value) || Array.isArray(value)))
      throw new Error('it has no JSON object at the top level');
    return asObject(value);
  },
  add(text, entry) {
    const {
      path: [outer, inner],
      value,
    } = entry;
    const root = parseTree(maskByteOrderMark(text), [], options);
    if (!root) return jsonSettingsFormat.add(text + jsonSettingsFormat.empty, entry);
    const section = findNodeAtLocation(root, [outer]);
    return section
      ? insertMember(text, section, 2, inner, value)
      : insertMember(text, root, 1, outer, { [inner]: value });
  },
  remove(text, isManaged) {
    const member = findMember(parseTree(maskByteOrderMark(text), [], options), isManaged);
    return member ? jsonSettingsFormat.remove(removeMember(text, member), isManaged) : text;
  },
  advice: 'Make its list of servers one JSON object.',
  empty: '{\n}\n',
};
