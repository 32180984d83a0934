import * as vscode from 'vscode';
import { parseDraftSections } from '../../format/draft/sections';
import { splitLines } from '../../format/lines';

export interface DraftCheckbox {
  /** The range between the brackets. */
  range: vscode.Range;
  label: string;
  isChecked: boolean;
}

/** Returns the checkboxes in the Done section of `document`. */
export function findDraftCheckboxes(document: vscode.TextDocument): DraftCheckbox[] {
  const lines = splitLines(document.getText());
  return parseDraftSections(lines).done.flatMap(({ line, codes, summary, checkbox }) => {
    const [, prefix, checkboxState = ''] = /^(\s*[-*+]\s+\[)([^\]]{0,2})\]/.exec(lines[line - 1] ?? '') ?? [];
    if (prefix === undefined || codes.length === 0) return [];
    const range = new vscode.Range(line - 1, prefix.length, line - 1, prefix.length + checkboxState.length);
    return { range, label: `${codes.join(', ')}: ${summary}`, isChecked: checkbox === 'checked' };
  });
}
