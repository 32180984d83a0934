import { readTextLossy } from '../../platform/fs/files';
import type { BranchFiles } from '../note-paths';
import { appendEntry, splitEntries } from '../worklog';
import { parseStateTicket } from './tickets';

export function appendStateHistory({ pastStates }: BranchFiles, state: string): void {
  appendEntry(pastStates, `replaced state ${parseStateTicket(state) ?? ''}`.trim(), state);
}

/** Returns every saved state of a branch, oldest first, ending with the current one. */
export function readStateHistory({ state, pastStates }: BranchFiles): { ticket: string | undefined; text: string }[] {
  const past = splitEntries(readTextLossy(pastStates) ?? '').map(({ text }) => text.replace(/^.*/, ''));
  return [...past, readTextLossy(state) ?? ''].map((text) => ({ ticket: parseStateTicket(text), text: text.trim() }));
}
