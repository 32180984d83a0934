import * as vscode from 'vscode';
import { formatCount } from '../../common/strings';
import type { Entry } from '../../format/model';
import { getCurrentSession } from '../../format/progress';
import { getEntryCommits } from '../../runs/model/progress/timeline';
import type { Run } from '../../runs/model/run';
import { getGateDisplay } from '../runs/gate-display';
import { getSuggestedActions } from '../runs/suggested-actions';
import type { RunsModel } from '../state/runs-model';
import { toCommandTarget, type Target } from '../state/target';
import { binnacleSelector, parseEditorDocumentAsync } from './documents';

/** A codelens whose title is resolved only when it becomes visible. */
class EntryLens extends vscode.CodeLens {
  constructor(
    readonly run: Run,
    readonly entry: Entry,
    readonly shows: 'commits' | 'changes',
  ) {
    super(new vscode.Range(entry.line - 1, 0, entry.line - 1, 0));
  }
}

export function createCodeLens(line: number, title: string, command: string, target?: Target): vscode.CodeLens {
  return new vscode.CodeLens(new vscode.Range(line - 1, 0, line - 1, 0), {
    title,
    command,
    arguments: target ? [target] : [],
  });
}

export function provideCodeLenses(runs: RunsModel): vscode.Disposable {
  return vscode.languages.registerCodeLensProvider(binnacleSelector, {
    onDidChangeCodeLenses: runs.onDidChange,
    provideCodeLenses: async (document) => {
      const run = runs.findRunByFile(document.fileName);
      if (!run || !vscode.workspace.getConfiguration('binnacle').get('codeLens')) return [];
      const binnacle = await parseEditorDocumentAsync(document);
      const target = toCommandTarget(run);
      const firstLine = binnacle.frontmatter?.line ?? 1;
      const { icon, label } = getGateDisplay(run);
      const actions = getSuggestedActions(run);
      const session = getCurrentSession(binnacle);
      const closeAction = actions.find(({ command }) => command === 'binnacle.closeSession');
      return [
        createCodeLens(firstLine, `$(${icon})\u00a0${label}`, 'binnacle.showActions', target),
        ...actions.slice(0, 3).map(({ title, command }) => createCodeLens(firstLine, title, command, target)),
        ...(session && closeAction
          ? [
              createCodeLens(session.line, `Close Session ${session.id}`, closeAction.command, {
                ...target,
                session: session.id,
              }),
            ]
          : []),
        ...(run.git.hasLoggedCommits
          ? binnacle.entries.flatMap((entry) => [
              new EntryLens(run, entry, 'commits'),
              new EntryLens(run, entry, 'changes'),
            ])
          : []),
      ];
    },
    resolveCodeLens: (lens) => {
      if (!(lens instanceof EntryLens)) return lens;
      const { run, shows } = lens;
      const isSameEntry = ({ id, line }: Entry): boolean =>
        id === lens.entry.id && run.toRawLine(line) === lens.entry.line;
      const entry = (run.hasUnacceptedEdits ? run.binnacle.entries.find(isSameEntry) : undefined) ?? lens.entry;
      const commitCount = getEntryCommits(run, entry).length;
      const target: Target = { ...toCommandTarget(run), entry: entry.id, line: entry.line };
      const [title, command] =
        shows === 'commits'
          ? [formatCount(commitCount, 'commit'), 'binnacle.showCommits']
          : ['Show Changes', 'binnacle.showChanges'];
      lens.command =
        commitCount > 0
          ? { title, command, arguments: [target] }
          : { title: shows === 'commits' ? 'No commits' : 'No changes', command: '' };
      return lens;
    },
  });
}
