import * as vscode from 'vscode';
import { applyBinnacleEdits } from '../../format/edit/write';
import type { Fix } from '../../format/lint/rules';
import { isUnreadable } from '../../format/parse/binnacle';
import { checkBinnacle } from '../../runs/load/check';
import { isFixable, type RunFinding } from '../../runs/model/run';
import type { RunsModel } from '../state/runs-model';
import type { Target } from '../state/target';
import { createDebouncedFunction } from '../state/watch';
import {
  binnacleSelector,
  isBinnacle,
  parseEditorDocument,
  parseEditorDocumentAsync,
  toDocumentRange,
} from './documents';

const repairTitles = { exclude: 'Exclude the binnacle from git', 'restore-plan': 'Put the plan back from its copy' };
const maxDiagnosticCount = 200;

/** Reports the findings of `binnacle check` as live diagnostics, with quick fixes. */
export function provideDiagnostics(runs: RunsModel): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection('binnacle');
  const findingsCache = new WeakMap<vscode.TextDocument, { version: number; run: unknown; findings: RunFinding[] }>();

  const getDocumentFindings = (document: vscode.TextDocument): RunFinding[] => {
    const run = runs.findRunByFile(document.fileName);
    const cached = findingsCache.get(document);
    if (cached?.version === document.version && cached.run === run) return cached.findings;
    // VS Code displays an unreadable file as text, so report the load errors instead of checking that text.
    const unreadable = run && isUnreadable(run.binnacle) ? run.binnacle.problems : [];
    const findings =
      !run || unreadable.length > 0
        ? unreadable
        : checkBinnacle(run, parseEditorDocument(document)).slice(0, maxDiagnosticCount);
    findingsCache.set(document, { version: document.version, run, findings });
    return findings;
  };
  const publishDiagnostics = async (): Promise<void> => {
    for (const document of vscode.workspace.textDocuments.filter(isBinnacle)) {
      await parseEditorDocumentAsync(document);
      if (!document.isClosed)
        collection.set(
          document.uri,
          getDocumentFindings(document).map((finding) => toDiagnostic(document, finding)),
        );
    }
  };
  const update = createDebouncedFunction(() => void publishDiagnostics(), 150);

  return vscode.Disposable.from(
    collection,
    update,
    runs.onDidChange(update),
    vscode.workspace.onDidOpenTextDocument((document) => isBinnacle(document) && update()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isBinnacle(document) && update()),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => collection.delete(uri)),
    vscode.languages.registerCodeActionsProvider(
      binnacleSelector,
      {
        provideCodeActions: (document, range) => {
          if (!vscode.workspace.isTrusted || !collection.get(document.uri)?.length) return [];
          const findingsInRange = getDocumentFindings(document).filter((finding) => overlapsRange(finding, range));
          return findingsInRange.flatMap((finding) => createQuickFix(document, finding) ?? []);
        },
        resolveCodeAction: (action) => (action instanceof TextFix ? action.resolve() : action),
      },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
}

/** Returns true if the range overlaps the finding's `line` or any line that its `fix` replaces. */
function overlapsRange({ line, fix }: RunFinding, { start, end }: vscode.Range): boolean {
  return [{ line, remove: 1 }, ...(fix?.edits ?? [])].some(
    (span) => span.line - 1 <= end.line && span.line - 1 + span.remove > start.line,
  );
}

function toDiagnostic(document: vscode.TextDocument, { code, line, message, severity }: RunFinding): vscode.Diagnostic {
  const { Error, Warning } = vscode.DiagnosticSeverity;
  const range = toDocumentRange(parseEditorDocument(document), { line: Math.max(line, 1) });
  return Object.assign(new vscode.Diagnostic(range, message, severity === 'error' ? Error : Warning), {
    source: 'binnacle',
    code,
  });
}

/** The fix runs in a transaction if `document` is saved. If it is dirty, only the editor buffer is edited. */
function createQuickFix(document: vscode.TextDocument, finding: RunFinding): vscode.CodeAction | undefined {
  const { fix, repair, code, line, subject } = finding;
  const title = fix?.title ?? (repair && repairTitles[repair]);
  if (!title) return undefined;
  const target: Target = { file: document.fileName, finding: { code, line, subject } };
  const action =
    fix && document.isDirty
      ? new TextFix(document, fix)
      : Object.assign(new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix), {
          command: { title, command: 'binnacle.applyFix', arguments: [target] },
        });
  return Object.assign(action, { diagnostics: [toDiagnostic(document, finding)], isPreferred: isFixable(finding) });
}

/** A quick fix that computes its edit lazily, since that costs two more parses. */
class TextFix extends vscode.CodeAction {
  private readonly version: number;

  constructor(
    private readonly document: vscode.TextDocument,
    private readonly fix: Fix,
  ) {
    super(fix.title, vscode.CodeActionKind.QuickFix);
    this.version = document.version;
  }

  /** Replaces only the lines that differ, to preserve the cursor position and folds. */
  resolve(): this {
    const { document } = this;
    if (document.version !== this.version) return this;
    const before = parseEditorDocument(document).text;
    const after = applyBinnacleEdits(parseEditorDocument(document), this.fix.edits).text;
    const minLength = Math.min(before.length, after.length);
    let [prefixLength, suffixLength] = [0, 0];
    while (prefixLength < minLength && before[prefixLength] === after[prefixLength]) prefixLength++;
    while (prefixLength > 0 && before[prefixLength - 1] !== '\n') prefixLength--;
    while (
      suffixLength < minLength - prefixLength &&
      before[before.length - 1 - suffixLength] === after[after.length - 1 - suffixLength]
    )
      suffixLength++;
    while (suffixLength > 0 && before[before.length - 1 - suffixLength] !== '\n') suffixLength--;
    this.edit = new vscode.WorkspaceEdit();
    this.edit.replace(
      document.uri,
      new vscode.Range(document.positionAt(prefixLength), document.positionAt(before.length - suffixLength)),
      after.slice(prefixLength, after.length - suffixLength),
    );
    return this;
  }
}
