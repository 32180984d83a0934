import * as vscode from 'vscode';
import type { RunsModel } from '../state/runs-model';
import { provideCodeLenses } from './code-lenses';
import { decorateCursorLine } from './cursor-line';
import { provideDiagnostics } from './diagnostics';
import { provideLinks } from './links';
import { provideOutline } from './outline';

/** Registers all language features for binnacle documents. */
export function registerLanguageProviders(runs: RunsModel): vscode.Disposable {
  return vscode.Disposable.from(
    provideCodeLenses(runs),
    provideDiagnostics(runs),
    provideLinks(runs),
    provideOutline(),
    decorateCursorLine(),
  );
}
