import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from '../git/checkout';
import { getFileSize, listDirectory, parseJson, tryReadStateFile } from '../platform/fs/files';
import { eventSchema, type SessionEvent } from './events';
import { applyEvent } from './fold';
import { readLegacyRecord } from './legacy-record';
import type { AgentSession } from './session';

// A session's log is a series of segments, `<id>.v<version>.<index>.jsonl`, with one event on each line. Index 0 stands
// for a legacy `<id>.json`. Files are only appended to or deleted, so no lock is needed. The writer that starts segment
// n appends a snapshot to segment n - 2 and deletes the earlier ones, which leaves three segments.

const logVersion = 1;
const maxSegmentBytes = 4096;
const segmentPattern = new RegExp(`^(.+)\\.(?:json|v${logVersion}\\.([1-9]\\d*)\\.jsonl)$`);

export function getSessionsDirectory({ commonDir }: Checkout): string {
  return join(commonDir, 'binnacle', 'sessions');
}

function getSegmentFile(checkout: Checkout, id: string, index: number): string {
  return join(getSessionsDirectory(checkout), index === 0 ? `${id}.json` : `${id}.v${logVersion}.${index}.jsonl`);
}

/** Maps each session id to its segment indexes, in ascending order. */
function listSegments(checkout: Checkout): Map<string, number[]> {
  const indexesById = new Map<string, number[]>();
  for (const name of listDirectory(getSessionsDirectory(checkout))) {
    const [, id, index = 0] = segmentPattern.exec(name) ?? [];
    if (id)
      indexesById.set(
        id,
        [...(indexesById.get(id) ?? []), Number(index)].sort((a, b) => a - b),
      );
  }
  return indexesById;
}

/** Reads oldest first: a segment is deleted only after the next has its snapshot. Skips lines that are not valid events. */
function foldSegments(checkout: Checkout, id: string, indexes: readonly number[]): AgentSession | undefined {
  const initial = indexes[0] === 0 ? readLegacyRecord(getSegmentFile(checkout, id, 0)) : undefined;
  const lines = indexes
    .filter((index) => index > 0)
    .flatMap((index) => tryReadStateFile(getSegmentFile(checkout, id, index))?.split('\n') ?? []);
  const newestFirst: SessionEvent[] = [];
  for (const line of lines.reverse()) {
    const event = line ? parseJson(line, eventSchema) : undefined;
    if (event) newestFirst.push(event);
    if (event?.type === 'snapshot') break;
  }
  const session = newestFirst.reduceRight((state, event) => applyEvent(id, state, event), initial);
  return session?.id === id ? session : undefined;
}

export function readSession(checkout: Checkout, id: string | undefined): AgentSession | undefined {
  return id ? foldSegments(checkout, id, listSegments(checkout).get(id) ?? []) : undefined;
}

/** Returns the repo's sessions, the most recently seen first. */
export function listSessions(checkout: Checkout): AgentSession[] {
  return [...listSegments(checkout)]
    .flatMap(([id, indexes]) => foldSegments(checkout, id, indexes) ?? [])
    .sort((a, b) => b.seenAt - a.seenAt);
}

/** One O_APPEND write. The leading newline terminates a torn previous line. */
function appendLine(file: string, event: SessionEvent): void {
  appendFileSync(file, `\n${JSON.stringify(event)}\n`);
}

export function appendEvent(checkout: Checkout, id: string, event: SessionEvent): void {
  mkdirSync(getSessionsDirectory(checkout), { recursive: true });
  const lastIndex = Math.max(1, ...(listSegments(checkout).get(id) ?? []));
  const isFull = (getFileSize(getSegmentFile(checkout, id, lastIndex)) ?? 0) >= maxSegmentBytes;
  const index = isFull ? lastIndex + 1 : lastIndex;
  appendLine(getSegmentFile(checkout, id, index), event);

  const indexes = listSegments(checkout).get(id) ?? [];
  // If this process was suspended while two more segments were started, a snapshot may have missed `event`.
  if (indexes.some((other) => other >= index + 2)) return appendEvent(checkout, id, event);
  if (!isFull || index < 3) return;
  const compacted = indexes.filter((other) => other <= index - 2);
  const session = foldSegments(checkout, id, compacted);
  if (session) appendLine(getSegmentFile(checkout, id, index - 2), { type: 'snapshot', session });
  deleteSegments(
    checkout,
    id,
    compacted.filter((other) => other < index - 2),
  );
}

export function deleteSession(checkout: Checkout, id: string): void {
  deleteSegments(checkout, id, listSegments(checkout).get(id) ?? []);
}

function deleteSegments(checkout: Checkout, id: string, indexes: readonly number[]): void {
  for (const index of indexes) rmSync(getSegmentFile(checkout, id, index), { force: true, recursive: true });
}
