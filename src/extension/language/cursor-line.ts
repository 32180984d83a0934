import * as vscode from 'vscode';
import { createDebouncedFunction } from '../state/watch';
import { isBinnacle, parseEditorDocument, toDocumentRange } from './documents';

/** Decorates line `read_until_line`, the last line that an agent reads. */
export function decorateCursorLine(): vscode.Disposable {
  const color = new vscode.ThemeColor('editorCodeLens.foreground');
  const decoration = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color,
    borderStyle: 'none none dashed none',
    borderWidth: '1px',
    overviewRulerColor: color,
    after: { contentText: '↑ a new session reads down to here', color, fontStyle: 'italic', margin: '0 0 0 2ch' },
  });
  const update = createDebouncedFunction(() => {
    for (const editor of vscode.window.visibleTextEditors.filter(({ document }) => isBinnacle(document))) {
      const binnacle = parseEditorDocument(editor.document);
      const line = Number(binnacle.frontmatter?.fields.get('read_until_line')?.value);
      editor.setDecorations(
        decoration,
        Number.isInteger(line) && line >= 1 && line <= editor.document.lineCount
          ? [toDocumentRange(binnacle, { line })]
          : [],
      );
    }
  }, 100);
  update();
  return vscode.Disposable.from(
    decoration,
    update,
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isBinnacle(document) && update()),
  );
}
