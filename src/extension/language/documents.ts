import * as vscode from 'vscode';
import type { Binnacle, LineRange } from '../../format/model';
import { parseBinnacle } from '../../format/parse/binnacle';
import { maxFileBytes } from '../../platform/fs/files';
import { isBinnacleFile } from '../../runs/location';

export const binnacleSelector: vscode.DocumentFilter = { scheme: 'file', pattern: '**/.claude/binnacle.md' };

export function isBinnacle(document: vscode.TextDocument): boolean {
  return document.uri.scheme === 'file' && isBinnacleFile(document.fileName);
}

const parseCache = new WeakMap<vscode.TextDocument, { version: number; binnacle: Binnacle }>();

/** Parses the editor buffer of `document`, cached by document version for all providers. */
export function parseEditorDocument(document: vscode.TextDocument): Binnacle {
  let cached = parseCache.get(document);
  if (cached?.version !== document.version) {
    const text = document.getText();
    parseCache.set(
      document,
      (cached = { version: document.version, binnacle: parseBinnacle(text.length > maxFileBytes ? '' : text) }),
    );
  }
  return cached.binnacle;
}

export function toDocumentRange(
  { lines }: Binnacle,
  { line, endLine = line }: Pick<LineRange, 'line'> & Partial<LineRange>,
): vscode.Range {
  return new vscode.Range(line - 1, 0, endLine - 1, lines[endLine - 1]?.length ?? 0);
}

/** Yields to the event loop, so that other extensions are not blocked. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise(setImmediate);
}

/** Calls `parsed`, yielding to the event loop before and after. */
export async function parseEditorDocumentAsync(document: vscode.TextDocument): Promise<Binnacle> {
  await yieldToEventLoop();
  const binnacle = parseEditorDocument(document);
  await yieldToEventLoop();
  return binnacle;
}
