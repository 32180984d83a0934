import { join } from 'node:path';
import { listDirectory } from '../../platform/fs/files';
import { listBranchNotes } from '../branch-index';
import type { NotePaths } from '../note-paths';
import { readLane } from './lane';
import { readStateHistory } from './state-history';
import { isSameTicket } from './ticket-keys';

export function getTicketsRootDirectory({ root }: NotePaths): string {
  return join(root, 'docs', 'work');
}

/** Returns `key` in the letter case that existing notes use, or undefined if none refers to it. */
export function findExistingTicket(notePaths: NotePaths, key: string): string | undefined {
  for (const existingKey of iterateTicketKeys(notePaths)) if (isSameTicket(existingKey, key)) return existingKey;
  return undefined;
}

/** Yields from the most likely sources first, and from the state history, which is large, last. */
function* iterateTicketKeys(notePaths: NotePaths): Generator<string | undefined> {
  const branches = listBranchNotes(notePaths);
  for (const { lane, stops } of branches.map(readLane)) yield* [lane?.ticket, ...stops.map(({ ticket }) => ticket)];
  yield* listDirectory(getTicketsRootDirectory(notePaths));
  yield* listDirectory(notePaths.records).map((name) => name.replace(/\.md$/, ''));
  for (const branch of branches) yield* readStateHistory(branch).map(({ ticket }) => ticket);
}
