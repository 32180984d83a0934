import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { formatLocalMinute } from '../../common/dates';
import { BinnacleError } from '../../common/errors';
import { formatCount } from '../../common/strings';
import { claimNotePaths, findNotePaths, type NotePaths } from '../../notes/note-paths';
import { readNotesState, type ExpectedNotesState } from '../../notes/preconditions';
import { selectQuestionToAnswer } from '../../notes/questions';
import { listSnapshots } from '../../notes/snapshots/snapshots';
import * as handoff from '../../notes/tickets/handoff';
import * as lanes from '../../notes/tickets/lane';
import * as records from '../../notes/tickets/records';
import { getCurrentTicket } from '../../notes/tickets/tickets';
import * as worklog from '../../notes/worklog';
import { handoffRedactedMessage } from '../../render/results/tickets';
import { getRootDirectory } from '../../runs/location';
import { getWorkspaceFolderOrThrow, requireSelection, selectTargetRun, showStatusMessage } from '../commands/targets';
import type { Services } from '../state/services';
import type { Target } from '../state/target';
import { promptAndSave } from '../ui/input-retry';
import { escapeIcons, showModalPrompt, showNotification } from '../ui/safe-text';

function getBranchLabel({ branch, name }: NotePaths): string {
  return branch ?? name;
}

/** Returns the current ticket's label and expected state, so that input is saved only to the ticket prompted for. */
async function getCurrentTicketOrThrow(directory: string): Promise<{ name: string; basis: ExpectedNotesState }> {
  const notePaths = await findNotePaths(directory);
  const { branch, ticket } = readNotesState(notePaths);
  if (!ticket) throw new BinnacleError('no-ticket', `There is no current ticket on ${getBranchLabel(notePaths)}.`);
  return { name: `${ticket} on ${getBranchLabel(notePaths)}`, basis: { branch, ticket } };
}

export async function saveNote({ runs, notes }: Services, target: Target): Promise<void> {
  const directory = target.file ? getRootDirectory(selectTargetRun(runs, target)) : getWorkspaceFolderOrThrow(runs);
  let branch = '';
  // If the branch changes, the save fails and the retry prompts with the new branch name.
  await promptAndSave(async () => {
    const notePaths = await findNotePaths(directory);
    return {
      title: `Save Note on ${(branch = getBranchLabel(notePaths))}`,
      prompt: 'What was decided or ruled out, and what is left',
      save: (text) => worklog.saveNote(directory, text, 'worklog', { branch: notePaths.branch ?? '' }),
    };
  });
  await notes.refreshNotes();
  showStatusMessage(`Saved the note on ${branch}`);
}

export async function saveMemory({ runs, notes }: Services): Promise<void> {
  const directory = getWorkspaceFolderOrThrow(runs);
  await promptAndSave(async () => ({
    title: `Save to the Memory of ${basename((await findNotePaths(directory)).memory, '.md')}`,
    prompt: 'A fact for every branch of this repo',
    save: (text) => worklog.saveNote(directory, text, 'memory'),
  }));
  await notes.refreshNotes();
  showStatusMessage('Saved to memory');
}

const logKindItems = [
  { label: '$(arrow-right) Step', description: 'something that was done', logs: 'step', prompt: 'What was done' },
  {
    label: '$(milestone) Stage',
    description: 'the ticket enters a new stage',
    logs: 'stage',
    prompt: 'The new stage, such as design or QA',
  },
  { label: '$(question) Stop', description: 'a question that the work waits on', logs: 'stop', prompt: 'The question' },
] as const;

export async function logTicket({ runs, notes }: Services, { question }: Target): Promise<void> {
  const directory = getWorkspaceFolderOrThrow(runs);
  const notePaths = await findNotePaths(directory);
  const { stops } = lanes.readLane(notePaths);
  const promptAndLog = async (
    title: string,
    prompt: string,
    createRequest: (text: string) => handoff.LogRequest,
  ): Promise<void> => {
    const save = async (text: string): Promise<void> => {
      if ((await handoff.logTicket(directory, createRequest(text))).redacted)
        void showNotification(handoffRedactedMessage);
    };
    await promptAndSave(() => Promise.resolve({ title, prompt, save }));
    await notes.refreshNotes();
  };
  const answerStop = (stop: lanes.Stop): Promise<void> =>
    promptAndLog(`Answer for ${stop.ticket}`, stop.question, (text) => ({ kind: 'answer', question: stop.id, text }));

  const targetStop = question === undefined ? undefined : selectQuestionToAnswer(stops, question);
  if (targetStop) return answerStop(targetStop);
  const answerItems = stops.map((stop) => ({
    label: '$(reply) Answer',
    description: escapeIcons(`${stop.ticket}: ${stop.question}`),
    stop,
  }));
  // Stops persist after their ticket closes, so they can be answered with no current ticket.
  const ticket =
    stops.length > 0 && !getCurrentTicket(notePaths) ? undefined : await getCurrentTicketOrThrow(directory);
  const title = `Handoff of ${ticket?.name ?? getBranchLabel(notePaths)}`;
  const choices = [...answerItems, ...(ticket ? logKindItems : [])];
  const selected = await requireSelection(vscode.window.showQuickPick(choices, { title, placeHolder: 'What to log' }));
  if ('stop' in selected) return answerStop(selected.stop);
  const { logs: logKind, prompt } = selected;
  await promptAndLog(title, prompt, (text) => ({
    basis: ticket?.basis,
    ...(logKind === 'stage' ? { kind: 'step', stage: text, text: text && `Entered ${text}` } : { kind: logKind, text }),
  }));
}

export async function leaveLane({ runs, notes }: Services): Promise<void> {
  const notePaths = await claimNotePaths(getWorkspaceFolderOrThrow(runs));
  const { lane } = lanes.readLane(notePaths);
  if (!lane) throw new BinnacleError('nothing-to-do', `There is no ticket lane on ${getBranchLabel(notePaths)}.`);
  const question = `Leave the lane of ${lane.ticket} on ${getBranchLabel(notePaths)}?`;
  await requireSelection(
    showModalPrompt(question, 'Its stage is cleared. Its files and open questions stay.', 'Leave'),
  );
  await lanes.clearLane(notePaths, (ticket) => ticket === lane.ticket);
  await notes.refreshNotes();
}

export async function closeTicket({ runs, notes }: Services): Promise<void> {
  const directory = getWorkspaceFolderOrThrow(runs);
  const { name, basis: expectedState } = await getCurrentTicketOrThrow(directory);
  let recordFile = '';
  await promptAndSave(() =>
    Promise.resolve({
      title: `Close ${name}`,
      prompt: 'How it ended, if you like. The record also gets the state and the handoff.',
      save: async (summary) =>
        (recordFile = (await records.closeTicket(directory, { summary, basis: expectedState })).file),
    }),
  );
  await notes.refreshNotes();
  void showNotification(`Closed ${name}.`, 'Open Its Record').then(
    (selected) => selected && void vscode.window.showTextDocument(vscode.Uri.file(recordFile)),
  );
}

export async function deleteSnapshots({ notes }: Services, { file }: Target): Promise<void> {
  const choices = listSnapshots().map((snapshot) => ({
    label: formatLocalMinute(new Date(snapshot.takenAt)),
    description: escapeIcons([snapshot.branch, snapshot.project].filter(Boolean).join(' · ')),
    file: snapshot.file,
  }));
  const selected = file
    ? choices.filter((choice) => choice.file === file)
    : await requireSelection(
        vscode.window.showQuickPick(choices, { canPickMany: true, placeHolder: 'The snapshots to delete' }),
      );
  if (selected.length === 0) return;
  const snapshotLines = selected.slice(0, 8).map(({ label, description }) => `${label} · ${description}`);
  const detail = [...snapshotLines, '', 'This cannot be undone.'].join('\n');
  await requireSelection(showModalPrompt(`Delete ${formatCount(selected.length, 'snapshot')}?`, detail, 'Delete'));
  for (const snapshot of selected) rmSync(snapshot.file, { force: true });
  await notes.refreshNotes();
  showStatusMessage(`Deleted ${formatCount(selected.length, 'snapshot')}`);
}
