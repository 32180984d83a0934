import { join } from 'node:path';
import { BinnacleError } from '../../common/errors';
import { isFile, listDirectory, readTextLossy } from '../../platform/fs/files';
import { assertWithinWorktree, isWithinDirectory } from '../../platform/fs/paths';
import { listBranchNotes } from '../branch-index';
import { claimNotePaths, type NotePaths } from '../note-paths';
import { assertNotesUnchanged, type ExpectedNotesState } from '../preconditions';
import { appendEntry } from '../worklog';
import { clearLane, describeStop, filterStopsByTicket, readLane, type Stop } from './lane';
import { readStateHistory } from './state-history';
import { isSameTicket, parseTicketKey } from './ticket-keys';
import { findExistingTicket, getTicketsRootDirectory } from './ticket-lookup';
import { getCurrentTicket, getTicketRecordFile } from './tickets';

// A ticket's shared records: its files in the repository, and its closing record in the Claude directory.

/** Matches an existing directory case-insensitively, and preserves its case. */
export function getTicketDirectory(notePaths: NotePaths, ticket: string): string {
  const names = listDirectory(getTicketsRootDirectory(notePaths));
  const existingName = names.includes(ticket) ? ticket : names.find((name) => isSameTicket(name, ticket));
  return join(getTicketsRootDirectory(notePaths), existingName ?? ticket);
}

/** Lists the Markdown files in a ticket's `directory`: handoff, plan, requirements, design and QA. */
export function listTicketFiles(notePaths: NotePaths, directory: string): string[] {
  return listDirectory(directory)
    .map((name) => join(directory, name))
    .filter((file) => file.endsWith('.md') && isFile(file) && isWithinDirectory(notePaths.root, file));
}

export function getHandoffFile(notePaths: NotePaths, ticket: string): string {
  const file = join(getTicketDirectory(notePaths, ticket), 'handoff.md');
  assertWithinWorktree(notePaths.root, file);
  return file;
}

/** Returns `requestedKey` in its existing letter case, or the current ticket if it is undefined. */
export function resolveTicketKey(notePaths: NotePaths, requestedKey: string | undefined): string {
  const key = requestedKey ?? getCurrentTicket(notePaths);
  if (key === undefined) throw new BinnacleError('no-ticket', 'There is no current ticket.');
  const ticket = parseTicketKey(key);
  return requestedKey === undefined ? ticket : (findExistingTicket(notePaths, ticket) ?? ticket);
}

/** Writes the ticket's record, from the summary, its states and its handoff, and clears its lane on every branch. */
export async function closeTicket(
  directory: string,
  request: { ticket?: string | undefined; summary?: string | undefined; basis?: ExpectedNotesState | undefined },
): Promise<{ ticket: string; file: string; stops: Stop[] }> {
  const notePaths = await claimNotePaths(directory);
  assertNotesUnchanged(notePaths, request.basis);
  const ticket = resolveTicketKey(notePaths, request.ticket);
  if (!findExistingTicket(notePaths, ticket))
    throw new BinnacleError('unknown-ticket', `No state, lane, handoff or record refers to ${ticket}. Check the key.`);
  const branches = listBranchNotes(notePaths);
  const stops = filterStopsByTicket(
    ticket,
    branches.flatMap((branch) => readLane(branch).stops),
  );
  const branchSections = branches.flatMap((branch) => {
    const state = readStateHistory(branch).findLast((each) => isSameTicket(each.ticket, ticket))?.text;
    if (!state && !isSameTicket(readLane(branch).lane?.ticket, ticket)) return [];
    return [notePaths.checkout && `Branch: ${branch.label}`, state];
  });
  const handoff = readTextLossy(getHandoffFile(notePaths, ticket))?.trim();
  const parts = [
    request.summary?.trim(),
    ...branchSections,
    handoff && `Handoff:\n${handoff}`,
    stops.length > 0 && `Not answered:\n${stops.map((stop) => `- ${describeStop(stop)}`).join('\n')}`,
  ];
  const file = getTicketRecordFile(notePaths, ticket);
  appendEntry(file, `${ticket} closed`, parts.filter(Boolean).join('\n\n'));
  for (const branch of branches) await clearLane(branch, (other) => isSameTicket(other, ticket));
  return { ticket, file, stops };
}
