import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import * as vscode from 'vscode';
import { formatLocalMinute } from '../../common/dates';
import { hasErrorCode } from '../../common/errors';
import { findUniqueName } from '../../common/strings';
import { getModificationTime, isFile, listDirectory, readJson, tryReadStateFile } from '../../platform/fs/files';
import { getRelativePathWithin } from '../../platform/fs/paths';
import { replaceFile, replaceJson } from '../../platform/fs/write';
import { createDebouncedFunction, disposeAll, watchDirectory } from '../state/watch';
import { formatEditorError } from '../ui/error-hints';
import { draftTargetSchema, getDraftSubject, getDraftTitle, type DraftTarget } from './draft-target';

const sidecarSchema = v.object({
  purpose: draftTargetSchema,
  /** The initial text, used to detect user edits. */
  template: v.string(),
  /** The bullet last written to the draft for each finding, by finding id. */
  gathered: v.optional(v.record(v.string(), v.string())),
});

export interface Draft {
  file: string;
  /** Undefined if the sidecar file is corrupt. The draft's text is still readable. */
  purpose: DraftTarget | undefined;
  template: string | undefined;
  gathered?: Record<string, string> | undefined;
}

/** Stores drafts as files, shared by all windows, so that they survive a failed submission, a reload or a crash. */
export class DraftStore implements vscode.Disposable {
  readonly directory: string;
  /** The error of each draft's last failed submission. */
  readonly submitDiagnostics = vscode.languages.createDiagnosticCollection('binnacle-drafts');
  private readonly changeEmitter = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changeEmitter.event;
  private readonly notifyChange = createDebouncedFunction(() => this.changeEmitter.fire(), 30);
  private readonly listeners: vscode.Disposable;

  constructor(storageDirectory: string) {
    this.directory = join(storageDirectory, 'binnacle-drafts');
    this.listeners = vscode.Disposable.from(
      watchDirectory(this.directory, this.notifyChange, 2),
      vscode.window.tabGroups.onDidChangeTabs(({ opened }) => this.closeStaleTabs(opened)),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => this.findDraft(fileName) && this.notifyChange()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.notifyChange()),
    );
    this.closeStaleTabs(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs));
  }

  /** Closes tabs of deleted drafts, which a window restores if it reloads before saving its layout. */
  private closeStaleTabs(tabs: readonly vscode.Tab[]): void {
    const staleTabs = tabs.filter(
      ({ input, isDirty }) =>
        input instanceof vscode.TabInputText &&
        !isDirty &&
        getRelativePathWithin(this.directory, input.uri.fsPath) &&
        !isFile(input.uri.fsPath),
    );
    if (staleTabs.length > 0) void vscode.window.tabGroups.close(staleTabs);
  }

  findDraft(file: string): Draft | undefined {
    if (!getRelativePathWithin(this.directory, file) || !isFile(file)) return undefined;
    const {
      purpose: draftTarget,
      template,
      gathered: syncedBullets,
    } = readJson(getSidecarFile(file), sidecarSchema) ?? {};
    return { file, purpose: draftTarget, template, gathered: syncedBullets };
  }

  /** Returns all drafts, most recently modified first. */
  listDrafts(): Draft[] {
    return listDirectory(this.directory)
      .flatMap((name) => listDirectory(join(this.directory, name)).map((file) => join(this.directory, name, file)))
      .filter((file) => file.endsWith('.md'))
      .sort((a, b) => getModificationTime(b) - getModificationTime(a))
      .flatMap((file) => this.findDraft(file) ?? []);
  }

  /** Returns the drafts that the user has edited. */
  listEditedDrafts(): Draft[] {
    return this.listDrafts().filter(isDraftEdited);
  }

  /** Writes and opens a draft, overwriting `uneditedDraft` if given, with the cursor after `caretAfter`. */
  async createDraft(
    draftTarget: DraftTarget,
    template: string,
    caretAfter: string,
    uneditedDraft: Draft | undefined,
  ): Promise<string> {
    const file = uneditedDraft?.file ?? (await this.allocateFilePath(draftTarget));
    await replaceJson(getSidecarFile(file), { purpose: draftTarget, template }, { private: true });
    await replaceFile(file, template, { private: true, disposable: true });
    const editor = await showDraft(file);
    if (editor.document.getText() !== template) await vscode.commands.executeCommand('workbench.action.files.revert');
    const caret = editor.document.positionAt(template.lastIndexOf(caretAfter) + caretAfter.length);
    editor.selection = new vscode.Selection(caret, caret);
    this.notifyChange();
    return file;
  }

  async saveSyncedBullets(file: string, syncedBullets: Record<string, string>): Promise<void> {
    const sidecar = readJson(getSidecarFile(file), sidecarSchema);
    if (sidecar) await replaceJson(getSidecarFile(file), { ...sidecar, gathered: syncedBullets }, { private: true });
  }

  /** Creates a timestamped directory for the draft. VS Code shows its name on tabs with identical file names. */
  private async allocateFilePath(draftTarget: DraftTarget): Promise<string> {
    const { default: filenamify } = await import('filenamify');
    const name = filenamify(`${getDraftTitle(draftTarget)} · ${getDraftSubject(draftTarget)}`, {
      replacement: '-',
      maxLength: 70,
    });
    const time = formatLocalMinute().replace(':', '.');
    const isTaken = (directoryName: string): boolean =>
      mkdirSync(join(this.directory, directoryName), { recursive: true, mode: 0o700 }) === undefined;
    // Paths are never reused, since VS Code may still cache the text of a deleted draft.
    return join(this.directory, findUniqueName(`${time} ${Date.now().toString(36).slice(-4)}`, isTaken), `${name}.md`);
  }

  showSubmitError(document: vscode.TextDocument, error: unknown): void {
    const line = hasErrorCode(error, 'invalid-draft') ? (error.data?.line ?? 1) : 1;
    const { range } = document.lineAt(Math.min(line, document.lineCount) - 1);
    const diagnostic = new vscode.Diagnostic(range, formatEditorError(error));
    this.submitDiagnostics.set(document.uri, [Object.assign(diagnostic, { source: 'binnacle' })]);
    this.notifyChange();
  }

  async removeDraft(file: string): Promise<void> {
    this.submitDiagnostics.delete(vscode.Uri.file(file));
    const document = findOpenDocument(file);
    if (document?.isDirty) await document.save();
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath === file),
    );
    rmSync(dirname(file), { recursive: true, force: true });
    this.notifyChange();
  }

  dispose(): void {
    disposeAll([this.listeners, this.notifyChange, this.changeEmitter, this.submitDiagnostics]);
  }
}

function findOpenDocument(file: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find(({ fileName, isClosed }) => fileName === file && !isClosed);
}

export function isDraftEdited({ file, template }: Draft): boolean {
  return findOpenDocument(file)?.isDirty === true || tryReadStateFile(file) !== template;
}

export function showDraft(file: string): Thenable<vscode.TextEditor> {
  return vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
}

/** Returns the label and description for a tree row or quick pick item. */
export function getDraftLabels({ file, purpose: draftTarget }: Draft): { label: string; description: string } {
  const savedAt = formatLocalMinute(new Date(getModificationTime(file)));
  if (!draftTarget) return { label: basename(file, '.md'), description: savedAt };
  return { label: `${getDraftTitle(draftTarget)} · ${getDraftSubject(draftTarget)}`, description: savedAt };
}

function getSidecarFile(draft: string): string {
  return join(dirname(draft), `.${basename(draft, '.md')}.json`);
}
