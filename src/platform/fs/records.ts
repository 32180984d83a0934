import { existsSync } from 'node:fs';
import type { GenericSchema } from 'valibot';
import { computeChecksum } from './checksum';
import { parseJson, tryReadStateFile } from './files';

// A record file has one line per record: its checksum, a space, and its JSON. The first line holds the record count, so
// that truncation is detected. Corruption invalidates only the affected lines.

export interface Records<T> {
  records: T[];
  damaged: boolean;
}

export function serializeRecordLine(record: unknown): string {
  const json = JSON.stringify(record);
  return `${computeChecksum(json)} ${json}`;
}

export function serializeRecords(records: readonly unknown[]): string {
  return `${[records.length, ...records].map(serializeRecordLine).join('\n')}\n`;
}

export function isValidRecordLine(line: string): boolean {
  return line.length > 9 && line.startsWith(computeChecksum(line.slice(9)));
}

/** Returns undefined if `line` fails its checksum or does not match `schema`. */
export function parseRecord<T>(line: string, schema: GenericSchema<unknown, T>): T | undefined {
  return isValidRecordLine(line) ? parseJson(line.slice(9), schema) : undefined;
}

/** Returns the valid records. A missing file has none, and is not reported as corrupt. */
export function readRecords<T>(file: string, schema: GenericSchema<unknown, T>): Records<T> {
  if (!existsSync(file)) return { records: [], damaged: false };
  return parseRecords(tryReadStateFile(file) ?? '', schema);
}

export function parseRecords<T>(text: string, schema: GenericSchema<unknown, T>): Records<T> {
  const lines = text.split(/\r?\n/);
  const records = lines.map((line) => parseRecord(line, schema)).filter((record) => record !== undefined);
  return { records, damaged: lines[0] !== serializeRecordLine(records.length) };
}
