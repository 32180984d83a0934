import { BinnacleError } from '../common/errors';
import { computeChecksum } from '../platform/fs/checksum';
import { readTextLossy } from '../platform/fs/files';
import type { NotePaths } from './note-paths';
import { isSameTicket } from './tickets/ticket-keys';
import { getCurrentTicket } from './tickets/tickets';

/**
 * The state that a note or draft was written against. An empty string expects none, and an absent field is not checked.
 */
export interface ExpectedNotesState {
  branch?: string;
  ticket?: string;
  /** The checksum of the state that a draft started from. */
  state?: string;
}

export function readNotesState(notePaths: NotePaths): Required<ExpectedNotesState> {
  return {
    branch: notePaths.branch ?? '',
    ticket: getCurrentTicket(notePaths) ?? '',
    state: computeChecksum(readTextLossy(notePaths.state) ?? ''),
  };
}

/** Throws if the current branch, ticket or state checksum differs from the expected one. */
export function assertNotesUnchanged(notePaths: NotePaths, { branch, ticket, state }: ExpectedNotesState = {}): void {
  const describeBranch = (name: string | undefined): string => name || 'a detached HEAD';
  const describeTicket = (key: string): string => (key ? `ticket ${key}` : 'no ticket');
  if (branch !== undefined && branch !== (notePaths.branch ?? '')) {
    throw new BinnacleError(
      'branch-changed',
      `This was written for ${describeBranch(branch)}, and the checkout is now on ${describeBranch(notePaths.branch)}.`,
    );
  }
  if (ticket === undefined && state === undefined) return;
  const actual = readNotesState(notePaths);
  const branchLabel = notePaths.branch ?? notePaths.name;
  if (ticket !== undefined && !isSameTicket(ticket, actual.ticket)) {
    throw new BinnacleError(
      'ticket-changed',
      `This was written while ${branchLabel} had ${describeTicket(ticket)}, and it now has ${describeTicket(actual.ticket)}.`,
    );
  }
  if (state !== undefined && state !== actual.state)
    throw new BinnacleError('stale-draft', `The state of ${branchLabel} was saved again since this was written.`);
}
