import * as vscode from 'vscode';
import { createDebouncedFunction } from '../state/watch';
import type { DraftStore } from './draft-store';

/**
 * Saves drafts 250 ms after the last edit. The manifest gives drafts their own language, with formatting and trimming
 * on save disabled.
 */
export function registerDraftAutosave(drafts: DraftStore): vscode.Disposable {
  const isDraft = ({ fileName }: vscode.TextDocument): boolean => drafts.findDraft(fileName) !== undefined;
  const debouncedSave = createDebouncedFunction(() => {
    for (const document of vscode.workspace.textDocuments)
      if (document.isDirty && isDraft(document)) void document.save();
  }, 250);
  return vscode.Disposable.from(
    debouncedSave,
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length === 0 || !isDraft(document)) return;
      drafts.submitDiagnostics.delete(document.uri);
      debouncedSave();
    }),
  );
}
