import { sleep } from '../../platform/fs/retry';
import { createGitError } from '../command';
import { streamObjects } from './raw-objects';

// A multi-file diff requests all its blobs at once, so requests are batched into one git process.

const pendingBatches = new Map<string, { ids: Set<string>; contents: Promise<Map<string, Buffer>> }>();
const batchDelayMs = 5;

export async function readBlobContents(root: string, id: string): Promise<Buffer> {
  const batch = pendingBatches.get(root) ?? startBatch(root);
  if (/^[\da-f]+$/.test(id)) batch.ids.add(id);
  const contents = (await batch.contents).get(id);
  if (!contents) throw createGitError(`git no longer has this version of the file (blob ${id})`, '.');
  return contents;
}

function startBatch(root: string): { ids: Set<string>; contents: Promise<Map<string, Buffer>> } {
  const ids = new Set<string>();
  const contents = sleep(batchDelayMs).then(() => (pendingBatches.delete(root), readBlobs(root, [...ids])));
  pendingBatches.set(root, { ids, contents });
  return { ids, contents };
}

async function readBlobs(root: string, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  const requests = ids.map((objectName) => ({ objectName }));
  for await (const { request, chunks } of streamObjects(root, requests)) {
    const parts: Buffer[] = [];
    for await (const chunk of chunks ?? []) parts.push(chunk);
    if (chunks) blobs.set(request.objectName, Buffer.concat(parts));
  }
  return blobs;
}
