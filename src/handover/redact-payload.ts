import * as v from 'valibot';
import { parseRecord, serializeRecordLine } from '../platform/fs/records';
import { findLeaks } from '../secrets/leaks';
import { redactSecrets, redactTexts } from '../secrets/redact';
import type { HandoverPayload } from './payload';

const fileSchema = v.tupleWithRest([v.string()], v.unknown());
const patchSchema = v.tupleWithRest([v.string(), v.array(fileSchema)], v.unknown());
const recordSchema = v.tupleWithRest([v.string(), v.string()], v.unknown());

/**
 * Masks the secrets in the parts of `payload` that the user cannot edit, and so could not remove a secret from: the
 * reason for abandoning the run, and the fingerprints, which outlive the commits that they describe.
 */
export async function redactPayload(payload: HandoverPayload): Promise<HandoverPayload> {
  const { ending: archiveReason } = payload.manifest;
  const redactedReason =
    archiveReason?.how === 'abandon'
      ? { ...archiveReason, why: await redactSecrets(archiveReason.why) }
      : archiveReason;
  return {
    ...payload,
    manifest: { ...payload.manifest, ending: redactedReason },
    prints: await redactFingerprints(payload.prints),
  };
}

/**
 * Masks the subjects and paths in the records `lines`. Paths are used to match commits, so only the secrets that would
 * block a push are masked in them.
 */
async function redactFingerprints(lines: readonly string[]): Promise<string[]> {
  const records = lines.map((line) => parseRecord(line, recordSchema)).filter((record) => record !== undefined);
  const files = records.flatMap(([, , , , patch]) => (v.is(patchSchema, patch) ? patch[1] : []));
  const subjects = await redactTexts(records.map(([, subject]) => subject));
  const paths = await redactTexts(
    files.map(([path]) => path),
    (text) => findLeaks(text, ''),
  );
  for (const [index, record] of records.entries()) record[1] = subjects[index] ?? '';
  for (const [index, file] of files.entries()) file[0] = paths[index] ?? '';
  return records.map(serializeRecordLine);
}
