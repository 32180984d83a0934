import { basename, join } from 'node:path';
import { getBranchCreationTime } from '../../git/history/branch-age';
import { getModificationTime, listDirectory, readTextLossy } from '../../platform/fs/files';
import { isSafeFileName } from '../../platform/fs/paths';
import { listBranchNotes } from '../branch-index';
import type { NotePaths } from '../note-paths';
import { filterStopsByTicket, readLane, type Lane, type Stop } from './lane';
import { findTicketKeys, isSameTicket } from './ticket-keys';

// Determines a branch's current ticket, and the repository's open tickets.

type TicketFiles = Pick<NotePaths, 'lane' | 'state' | 'records'>;

const ticketLabelPattern =
  /^[^\w\n]{0,9}(?:current\s)?ticket[*_]{0,2}(?::[*_]{0,2}|(?=[^\S\n]*\n))\s*(?!#+\s|[*_]{2}[^\n*_:\d]{1,40}(?::[*_]|[*_]{2}:))(.{1,300})/im;

/** The ticket that a state file names, as `Ticket: KEY` or under such a heading. */
export function parseStateTicket(state: string): string | undefined {
  const value = ticketLabelPattern.exec(state)?.[1] ?? '';
  const [, word = '', rest = ''] = /^[\s*_`[#-]*([\w.-]*[a-z\d])(.*)/i.exec(value) ?? [];
  // The first word of a sentence or a URL is not a key.
  const isKey = /\d/.test(word) || !/[^\s*_`\]]/.test(rest);
  return isKey && isSafeFileName(word) && !/^(?:none|tbd)$/i.test(word) ? word : findTicketKeys(value)[0];
}

/** Matches an existing file case-insensitively, and preserves its case. */
export function getTicketRecordFile({ records }: Pick<NotePaths, 'records'>, ticket: string): string {
  const existingName = listDirectory(records).find(
    (name) => name.endsWith('.md') && isSameTicket(basename(name, '.md'), ticket),
  );
  return join(records, existingName ?? `${ticket}.md`);
}

function readStateTicket(files: TicketFiles): { ticket: string; isClosed: boolean } | undefined {
  const ticket = parseStateTicket(readTextLossy(files.state) ?? '');
  if (ticket === undefined) return undefined;
  return {
    ticket,
    isClosed: getModificationTime(getTicketRecordFile(files, ticket)) >= getModificationTime(files.state),
  };
}

/** The lane's ticket, or else the state's, unless it was closed since the state was saved. */
export function getCurrentTicket(files: TicketFiles): string | undefined {
  const { lane } = readLane(files);
  if (lane) return lane.ticket;
  const stateTicket = readStateTicket(files);
  return stateTicket?.isClosed ? undefined : stateTicket?.ticket;
}

/** The reason that a branch's saved state may not describe its current work. */
export type OutdatedReason = { reason: 'closed'; ticket: string } | { reason: 'older-than-branch' };

export function getOutdatedReason(notePaths: NotePaths): OutdatedReason | undefined {
  const stateTicket = readStateTicket(notePaths);
  if (stateTicket?.isClosed && !isSameTicket(readLane(notePaths).lane?.ticket, stateTicket.ticket))
    return { reason: 'closed', ticket: stateTicket.ticket };
  const savedAt = getModificationTime(notePaths.state);
  if (savedAt === 0) return undefined;
  const { checkout, branch, remadeAt = 0 } = notePaths;
  const branchCreatedAt = checkout && branch ? getBranchCreationTime(checkout, branch) : 0;
  return savedAt < Math.max(remadeAt, branchCreatedAt) ? { reason: 'older-than-branch' } : undefined;
}

/** Lists the current ticket of each branch, and the tickets that have an open stop. */
export function listOpenTickets(notePaths: NotePaths): { name: string; lane: Lane; stops: Stop[] }[] {
  return listBranchNotes(notePaths).flatMap((files) => {
    const { lane, stops } = readLane(files);
    const tickets = [
      getCurrentTicket({ ...files, records: notePaths.records }) ?? [],
      stops.map(({ ticket }) => ticket),
    ].flat();
    return tickets
      .filter((ticket, index) => tickets.findIndex((other) => isSameTicket(other, ticket)) === index)
      .map((ticket) => ({
        name: files.label,
        lane: lane?.ticket === ticket ? lane : { ticket },
        stops: filterStopsByTicket(ticket, stops),
      }));
  });
}
