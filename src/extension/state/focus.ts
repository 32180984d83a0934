import * as v from 'valibot';
import * as vscode from 'vscode';
import { isBinnacleFile } from '../../runs/location';
import type { Run } from '../../runs/model/run';
import type { DraftStore } from '../drafts/draft-store';
import { isRunDraftTarget, resolveDraftRunTarget } from '../drafts/draft-target';
import { resolveReviewUri } from '../review/review-side';
import { parseUriSource } from '../ui/read-only-documents';
import { escapeIcons } from '../ui/safe-text';
import type { RunsModel } from './runs-model';
import { toCommandTarget, type Target } from './target';

const maxTitleCount = 50;
const titlesSchema = v.fallback(
  v.array(v.object({ title: v.string(), file: v.string(), id: v.optional(v.string()) })),
  [],
);
const backupSourceSchema = v.object({ copy: v.string() });

/** Selects the run of the active tab, so that palette commands target that run. */
export class FocusTracker implements vscode.Disposable {
  /** Maps tab titles to runs, since the API exposes only the title of a multi-diff tab. */
  private titles: v.InferOutput<typeof titlesSchema>;
  private followedTabKey: string | undefined;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly runs: RunsModel,
    private readonly drafts: DraftStore,
    private readonly windowState: vscode.Memento,
  ) {
    this.titles = v.parse(titlesSchema, windowState.get('tabTitles'));
    const { tabGroups, onDidChangeTextEditorSelection } = vscode.window;
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    this.listeners = vscode.Disposable.from(
      runs.onDidChange(() => this.followedTabKey === undefined && this.followTabIfChanged()),
      tabGroups.onDidChangeTabs(() => this.followTabIfChanged()),
      tabGroups.onDidChangeTabGroups(() => this.followTabIfChanged()),
      // A click in the already active tab fires no tab event.
      onDidChangeTextEditorSelection(({ kind }) => (kind === Keyboard || kind === Mouse) && this.followActiveTab()),
    );
  }

  /** Returns `formatTitle` of the run's name, and records it so that activating a tab with that title selects `run`. */
  registerTabTitle(run: Run, formatTitle: (name: string) => string): string {
    const tabTitle = formatTitle(this.runs.getDisplayName(run));
    this.titles = [
      { title: tabTitle, file: run.file, id: run.id },
      ...this.titles.filter((other) => other.title !== tabTitle).slice(0, maxTitleCount),
    ];
    void this.windowState.update('tabTitles', this.titles);
    return tabTitle;
  }

  /** Keeps `run` selected after the extension closes a tab, since the user did not select the newly active tab. */
  keepRunSelected(run: Run): void {
    this.followedTabKey = getActiveTab().key;
    this.runs.setSelectedRun(run.file);
  }

  /** Resolves the run for a command with no target. Prompts if the active tab and the views have different runs. */
  async resolveImplicitTarget(): Promise<Target> {
    const [tabTarget, activeRun] = [this.getActiveTabTarget(), this.runs.active];
    const tabRun = this.findTargetRun(tabTarget);
    if (!tabTarget || !activeRun || tabRun === activeRun) return {};
    const createChoice = (run: Run, description: string): vscode.QuickPickItem & { run: Run } => ({
      label: escapeIcons(this.runs.getDisplayName(run)),
      description,
      run,
    });
    const choices = [
      ...(tabRun ? [createChoice(tabRun, 'in the tab in front')] : []),
      createChoice(activeRun, 'shown in the sidebar'),
    ];
    const placeHolder = tabRun
      ? 'Which run?'
      : 'The run of the tab in front is no longer in its worktree. Act on another?';
    const selected = await vscode.window.showQuickPick(choices, { placeHolder });
    if (!selected) throw new vscode.CancellationError();
    return toCommandTarget(selected.run);
  }

  private followTabIfChanged(): void {
    if (this.runs.ready && getActiveTab().key !== this.followedTabKey) this.followActiveTab();
  }

  private followActiveTab(): void {
    const { key, uri } = getActiveTab();
    this.followedTabKey = key;
    const run = this.findTargetRun(this.getActiveTabTarget());
    if (run) this.runs.setSelectedRun(run.file);
    if (uri?.scheme === 'file') this.runs.trackDocument(uri);
  }

  /** The run that the active tab belongs to. It may no longer be in its worktree. */
  private getActiveTabTarget(): Target | undefined {
    const { label, uri } = getActiveTab();
    if (uri?.scheme === 'file') {
      const draftTarget = this.drafts.findDraft(uri.fsPath)?.purpose;
      if (draftTarget) return isRunDraftTarget(draftTarget) ? resolveDraftRunTarget(draftTarget) : undefined;
      if (isBinnacleFile(uri.fsPath)) return { file: uri.fsPath };
      const run = this.runs.findRunContaining(uri.fsPath);
      return run && toCommandTarget(run);
    }
    const source = uri && parseUriSource(uri);
    // The read-only binnacle of a lost or archived run.
    if (v.is(backupSourceSchema, source)) return { file: source.copy };
    const reviewed = uri && resolveReviewUri(this.runs, uri);
    if (reviewed) return toCommandTarget(reviewed.run);
    // VS Code appends the file count to the title of a diff.
    return this.titles.find(({ title }) => label === title || label.startsWith(`${title} (`));
  }

  private findTargetRun(target: Target | undefined): Run | undefined {
    const run = this.runs.findRunByFile(target?.file);
    return (target?.id ?? run?.id) === run?.id ? run : undefined;
  }

  dispose(): void {
    this.listeners.dispose();
  }
}

function getActiveTab(): { key: string; label: string; uri: vscode.Uri | undefined } {
  const { label = '', input } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  const uri =
    input instanceof vscode.TabInputText
      ? input.uri
      : input instanceof vscode.TabInputTextDiff
        ? input.modified
        : undefined;
  return { key: uri?.toString() ?? label, label, uri };
}
