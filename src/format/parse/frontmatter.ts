import matter from 'gray-matter';
import { toSingleLine } from '../../common/strings';
import { insertLinesAbove, isBlank, replaceLines } from '../lines';
import type { Field, Frontmatter, LineEdit, Problem } from '../model';

export const frontmatterKeys = [
  'task',
  'branch',
  'worktree',
  'base_branch',
  'base_sha',
  'plan_path',
  'status',
  'current_session',
  'read_until_line',
  'last_updated',
] as const;
export type FrontmatterKey = (typeof frontmatterKeys)[number];

// gray-matter documents `engines`, but omits it from its type declarations.
const { engines } = matter as unknown as { engines: { yaml: { parse: (text: string) => { value?: unknown } } } };

const maxFrontmatterLines = 500;
const keyLine = /^\s{0,3}?([A-Za-z_][\w-]*)\s*:(.*)$/s;
const knownKeys: ReadonlySet<string> = new Set(frontmatterKeys);

export function readFrontmatter(lines: readonly string[], problems: Problem[]): Frontmatter | undefined {
  const openingIndex = lines.findIndex((line) => !isBlank(line));
  const reportProblem = (code: string, message: string): undefined => {
    problems.push({ code, line: Math.max(openingIndex, 0) + 1, message, severity: 'error' });
  };
  const fence = lines[openingIndex]?.trim();
  if (fence === undefined) return reportProblem('empty-file', 'The file is empty.');
  if (fence.includes('\r'))
    return reportProblem('no-frontmatter', 'The lines end in a carriage return alone. Save the file with LF or CRLF.');
  if (/^---\s*\w/.test(fence))
    return reportProblem('frontmatter-language', 'The frontmatter must open with a bare "---".');
  if (fence !== '---') {
    return lines.some((line) => /^##\s+Ledger\b/i.test(line))
      ? reportProblem('ledger-form', 'This is the old ledger form, which has no frontmatter. It is never written to.')
      : reportProblem('no-frontmatter', 'The file has no frontmatter: it must start with a "---" line.');
  }

  const rejectScriptEngine = (): never => {
    throw new Error('JavaScript frontmatter is not supported.');
  };
  const fieldProblems: Problem[] = [];
  // gray-matter's own engine would read `0123456` as a number and `Fix #42` as `Fix`.
  const parseYaml = (block: string): object => ({
    fields: readFields(block.split('\n'), openingIndex + 1, fieldProblems),
  });
  const head = lines.slice(openingIndex, openingIndex + 1 + maxFrontmatterLines).join('\n');
  const parsed = matter(head.trimStart(), {
    engines: { yaml: parseYaml, js: rejectScriptEngine, javascript: rejectScriptEngine },
  });
  const endLine = openingIndex + parsed.matter.split('\n').length + 1;
  if (lines[endLine - 1]?.trimEnd() !== '---')
    return reportProblem('unclosed-frontmatter', 'The frontmatter has no closing "---". Was the file cut off?');
  problems.push(...fieldProblems);
  return {
    line: openingIndex + 1,
    endLine,
    fields: (parsed.data as Partial<Frontmatter>).fields ?? new Map<string, Field>(),
  };
}

function readFields(lines: readonly string[], firstLine: number, problems: Problem[]): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (let index = 0; index < lines.length; index++) {
    const [, name, first = ''] = keyLine.exec(lines[index] ?? '') ?? [];
    if (!name) continue;
    const line = firstLine + index;
    const parts = [first.trim()];
    for (let next = index + 1; next < lines.length; next++) {
      const text = lines[next] ?? '';
      if (isBlank(text) || (/^\s*#/.test(text) && !/^["'|>]/.test(parts[0] ?? ''))) continue;
      if (!/^\s/.test(text) || (parts[0] && knownKeys.has(keyLine.exec(text)?.[1] ?? ''))) break;
      parts.push(text);
      index = next;
    }

    const key = name.toLowerCase();
    const field = { value: readValue(key, parts), line, endLine: firstLine + index };
    const existing = fields.get(key);
    if (!existing) {
      fields.set(key, field);
    } else if (knownKeys.has(key)) {
      const message = `${key} is given twice; the first is on line ${existing.line}.`;
      problems.push({ code: `duplicate-${key === 'status' ? key : 'key'}`, line, message, severity: 'error' });
    }
  }
  return fields;
}

function readValue(key: string, parts: readonly string[]): string {
  const rawValue = toSingleLine(parts.join('\n'));
  const simplyQuoted = /^"([^"\\]*)"$/.exec(rawValue);
  if (simplyQuoted) return simplyQuoted[1] ?? '';
  if (/^["'|>]/.test(rawValue)) {
    try {
      const { value } = engines.yaml.parse(`value: ${parts.join('\n')}\n`);
      if (typeof value === 'string') return toSingleLine(value);
    } catch {
      // Invalid YAML, as in `"Save" button` or `"C:\Users"`: use the raw text.
      return rawValue.replace(/^"([^"]*)"$/, '$1');
    }
  }
  return key === 'task' ? rawValue : rawValue.replace(/(?:^|\s)#.*$/s, '').trimEnd();
}

/** Returns a YAML scalar that every parser reads as exactly `text`, quoted if necessary. */
export function toYamlScalar(text: string): string {
  const isPlainScalar =
    /^[A-Za-z/][\w\u00c0-\u024f ./\\@+(),:-]*$/.test(text) &&
    !/: |[: ]$|^(?:true|false|null|yes|no|on|off|y|n)$|^e\d+$/i.test(text);
  if (isPlainScalar || /^(?=.*[acdf])(?!0b)[0-9a-f]{40,}$/.test(text)) return text;
  const escapeCharacter = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escapeCharacter);
}

/** Returns the edit that sets `key` to the YAML `value` and preserves the line's comment. Adds a missing key. */
export function setField(
  frontmatter: Frontmatter,
  lines: readonly string[],
  key: FrontmatterKey,
  value: string,
): LineEdit {
  const field = frontmatter.fields.get(key);
  if (!field) return insertLinesAbove(frontmatter.endLine, [`${key}: ${value}`]);
  const [, label = `${key}:`, rawValue = ''] = /^([^:]*:)(.*)$/s.exec(lines[field.line - 1] ?? '') ?? [];
  const afterQuotes = rawValue.replace(/^\s*(?:"(?:[^"\\]|\\.)*"|'[^']*')/, '');
  const commentIndex = key === 'task' ? -1 : afterQuotes.search(/\s#/);
  const tail = afterQuotes.slice(
    (commentIndex === -1 ? afterQuotes : afterQuotes.slice(0, commentIndex)).trimEnd().length,
  );
  return replaceLines(field, [`${label} ${value}${tail}`]);
}
