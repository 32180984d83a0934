import * as vscode from 'vscode';
import { BinnacleError } from '../../common/errors';
import { requireSelection } from '../commands/targets';
import type { Services } from '../state/services';
import type { Target } from '../state/target';
import { escapeIcons, showModalPrompt, showNotification } from '../ui/safe-text';
import { findDraftCheckboxes } from './checkboxes';
import { getDraftLabels, isDraftEdited, showDraft, type Draft, type DraftStore } from './draft-store';
import { describeDraftAction, getDraftSubject, isSameStep, type DraftTarget } from './draft-target';
import { checkDraftPreconditions } from './staleness-check';

/**
 * Opens a draft for `draftTarget` and returns its path. An edited draft for the same step is reopened unchanged. If
 * that draft is stale, it is kept and a new one is created from `template`.
 */
export async function openDraft(
  { drafts, runs }: Pick<Services, 'drafts' | 'runs'>,
  draftTarget: DraftTarget,
  template: string,
  caretAfter: string,
): Promise<string> {
  const existingDrafts = drafts.listDrafts().filter((draft) => draft.purpose && isSameStep(draft.purpose, draftTarget));
  const editedDrafts = existingDrafts.filter(isDraftEdited);
  let outdated: { file: string; why: string } | undefined;
  for (const { file, purpose: previousTarget = draftTarget } of editedDrafts) {
    const preconditionError = await checkDraftPreconditions(runs, previousTarget);
    if (!preconditionError) {
      await showDraft(file);
      return file;
    }
    outdated ??= { file, why: preconditionError.message };
  }
  const newFile = await drafts.createDraft(
    draftTarget,
    template,
    caretAfter,
    existingDrafts.find((draft) => !editedDrafts.includes(draft)),
  );
  if (!outdated) return newFile;
  const { file, why: reason } = outdated;
  void showNotification(
    `This is a new draft for “${getDraftSubject(draftTarget)}”. Your earlier one is kept, but is out of date: ${reason}`,
    'Show Earlier Draft',
  ).then(
    (selected) =>
      selected && void vscode.window.showTextDocument(vscode.Uri.file(file), { viewColumn: vscode.ViewColumn.Beside }),
  );
  return newFile;
}

/** Returns the draft at `file`, or the draft in the active editor. Throws if there is none. */
export function getTargetDraft({ drafts }: Pick<Services, 'drafts'>, { file }: Target): Draft {
  const draft = drafts.findDraft(file ?? vscode.window.activeTextEditor?.document.fileName ?? '');
  if (!draft) throw new BinnacleError('not-found', 'This is not a Binnacle draft, or it was already submitted.');
  return draft;
}

/** Opens `target.file`, or prompts with the edited drafts of all windows, so that each stays reachable. */
export async function showDrafts({ drafts }: Services, target: Target): Promise<void> {
  await showDraft(target.file ?? (await pickDraft(drafts)).file);
}

async function pickDraft(drafts: DraftStore): Promise<Draft> {
  const choices = drafts.listEditedDrafts().map((draft) => {
    const { label, description } = getDraftLabels(draft);
    return {
      label: `$(edit) ${escapeIcons(label)}`,
      description,
      detail: escapeIcons(draft.purpose?.folder ?? ''),
      draft,
    };
  });
  const placeHolder = choices.length > 0 ? 'The draft to open' : 'No draft is waiting.';
  return (await requireSelection(vscode.window.showQuickPick(choices, { placeHolder }))).draft;
}

export async function discardDraft(services: Services, target: Target): Promise<void> {
  const draft = getTargetDraft(services, target);
  const question = `Discard the draft “${getDraftLabels(draft).label}”?`;
  await requireSelection(showModalPrompt(question, 'Closing its tab instead keeps it for later.', 'Discard'));
  const { active } = services.runs;
  await services.drafts.removeDraft(draft.file);
  if (active) services.focus.keepRunSelected(active);
}

export async function pickFinishedSubtasks(services: Services, target: Target): Promise<void> {
  const { file, purpose: draftTarget } = getTargetDraft(services, target);
  const document = await vscode.workspace.openTextDocument(file);
  const choices = findDraftCheckboxes(document).map(({ label, isChecked }) => ({
    label: escapeIcons(label),
    picked: isChecked,
    name: label,
  }));
  if (!draftTarget || choices.length === 0)
    throw new BinnacleError('nothing-to-do', `Draft ${file} has no subtasks with a checkbox.`);
  const options = {
    canPickMany: true,
    title: describeDraftAction(draftTarget),
    placeHolder: 'Tick the subtasks that are finished',
  } as const;
  const checkedLabels = new Set(
    (await requireSelection(vscode.window.showQuickPick(choices, options))).map(({ name }) => name),
  );
  const edit = new vscode.WorkspaceEdit();
  for (const { range, label } of findDraftCheckboxes(document))
    edit.replace(document.uri, range, checkedLabels.has(label) ? 'x' : ' ');
  await vscode.workspace.applyEdit(edit);
}
