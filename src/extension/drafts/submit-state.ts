import { join } from 'node:path';
import * as vscode from 'vscode';
import { hasErrorCode } from '../../common/errors';
import type { Checkout } from '../../git/checkout';
import { findNotePaths } from '../../notes/note-paths';
import { assertNotesUnchanged } from '../../notes/preconditions';
import { assertBranchIdle, listUntrackedFiles } from '../../notes/tickets/commit-work';
import { saveTicketState } from '../../notes/tickets/next-ticket';
import { describeSave } from '../../render/results/tickets';
import { requireSelection, withCancellableProgress } from '../commands/targets';
import type { Services } from '../state/services';
import { showLogFile } from '../ui/log-file';
import { escapeIcons, escapeLinks, showNotification } from '../ui/safe-text';
import { getDraftSubject, type TicketDraftTarget } from './draft-target';

export async function submitState({ notes }: Services, draftTarget: TicketDraftTarget, draft: string): Promise<void> {
  const { folder: directory, key, basis: expectedState } = draftTarget;
  const notePaths = await findNotePaths(directory);
  const { checkout } = notePaths;
  // Check preconditions before prompting, so that an error does not discard the user's selection.
  assertNotesUnchanged(notePaths, expectedState);
  if (checkout) await assertBranchIdle(checkout);
  const include = checkout ? await pickUntrackedFiles(checkout, getDraftSubject(draftTarget)) : [];
  try {
    const result = await withCancellableProgress(
      `Testing and committing on ${escapeLinks(getDraftSubject(draftTarget))}`,
      (signal) => saveTicketState(directory, { key, draft, include, signal, basis: expectedState }),
      { writes: true },
    );
    await notes.refreshNotes();
    void showNotification(describeSave(result, key !== undefined).join(' '));
  } catch (error) {
    if (hasErrorCode(error, 'tests-failed') && error.data) await showLogFile('Test output.log', error.data.log);
    if (!hasErrorCode(error, 'cancelled')) throw error;
    void showNotification(error.message);
    throw new vscode.CancellationError();
  }
}

async function pickUntrackedFiles(checkout: Checkout, branch: string): Promise<string[]> {
  const untracked = (await listUntrackedFiles(checkout)).map((path) => ({ label: escapeIcons(path), path }));
  const options = {
    canPickMany: true,
    title: `Untracked files on ${branch}`,
    placeHolder: 'Tick any to commit too. Tracked changes are always committed.',
  } as const;
  const selected = untracked.length > 0 ? await requireSelection(vscode.window.showQuickPick(untracked, options)) : [];
  return selected.map(({ path }) => join(checkout.root, path));
}
