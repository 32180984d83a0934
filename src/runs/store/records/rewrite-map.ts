import * as v from 'valibot';
import { computeChecksum } from '../../../platform/fs/checksum';
import { tryReadStateBytes } from '../../../platform/fs/files';
import type { Lease } from '../../../platform/fs/lease';
import { readRecords, serializeRecords, type Records } from '../../../platform/fs/records';
import { replaceFile } from '../../../platform/fs/write';
import type { RewriteMap, RewriteRecord } from '../../reconcile/match/fingerprint';
import { getPortableFile, type RunDirectory } from '../layout';

export const shaSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]{4,64}$/));
const shaListSchema = v.optional(v.array(shaSchema));

export const rewriteRecordSchema = v.tuple([
  v.string(),
  v.object({
    became: shaListSchema,
    changed: v.optional(v.boolean()),
    extended: shaListSchema,
    held: v.optional(v.number()),
    loggedAgainAs: shaListSchema,
    dropped: v.optional(v.boolean()),
    untraced: v.optional(v.boolean()),
    members: shaListSchema,
  }),
]);

const getRewritesFile = (directory: RunDirectory): string => getPortableFile(directory, 'rewrites');

export function readRewriteMap(directory: RunDirectory): Records<[string, RewriteRecord]> {
  return readRecords(getRewritesFile(directory), rewriteRecordSchema);
}

/** Returns the checksum of the file's bytes, so corruption also changes it. */
export function getRewritesChecksum(directory: RunDirectory): string {
  return computeChecksum(tryReadStateBytes(getRewritesFile(directory)) ?? '');
}

export function writeRewriteMap(directory: RunDirectory, rewrites: RewriteMap, lease: Lease): Promise<void> {
  return replaceFile(getRewritesFile(directory), serializeRecords([...rewrites]), { lease });
}
