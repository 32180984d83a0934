import * as vscode from 'vscode';
import { formatLocalMinute } from '../../common/dates';
import type { Entry } from '../../format/model';
import { findFileReferences, findShaPositions } from '../../format/parse/references';
import type { Run } from '../../runs/model/run';
import { resolveLoggedCommit } from '../../runs/reconcile/result';
import type { RunsModel } from '../state/runs-model';
import type { Target } from '../state/target';
import { buildTooltip } from '../ui/safe-text';
import { binnacleSelector, parseEditorDocumentAsync, yieldToEventLoop } from './documents';

const entriesPerTask = 100;

// VS Code cannot resolve a link while it refreshes its link list, so a click on an unresolved link then fails.
// Resolving every link of a long run would block typing, so links past this count (the oldest entries') resolve lazily.
const maxEagerLinkCount = 600;

class CommandLink extends vscode.DocumentLink {
  constructor(
    range: vscode.Range,
    readonly command: string,
    readonly argument: Target,
  ) {
    super(range);
  }

  resolve(): this {
    const query = encodeURIComponent(JSON.stringify([this.argument]));
    this.target = vscode.Uri.from({ scheme: 'command', path: this.command, query });
    return this;
  }
}

/** Registers links for commits, the plan and file references, and hovers for commits. */
export function provideLinks(runs: RunsModel): vscode.Disposable {
  const links = vscode.languages.registerDocumentLinkProvider(binnacleSelector, {
    provideDocumentLinks: async (document, token) => {
      const binnacle = await parseEditorDocumentAsync(document);
      const run =
        runs.findRunByFile(document.fileName) ??
        (await runs.refreshRuns(document.fileName).then(() => runs.findRunByFile(document.fileName)));
      if (!run) return [];
      const documentLinks: CommandLink[] = [];
      const addFrontmatterLink = (key: string, command: string, target: Target): void => {
        const { line = 0, value = '' } = binnacle.frontmatter?.fields.get(key) ?? {};
        const start = value ? (binnacle.lines[line - 1]?.lastIndexOf(value) ?? -1) : -1;
        if (start >= 0)
          documentLinks.push(
            new CommandLink(new vscode.Range(line - 1, start, line - 1, start + value.length), command, target),
          );
      };
      if (binnacle.planPath) addFrontmatterLink('plan_path', 'binnacle.showPlan', { file: run.file });
      if (run.git.baseSha)
        addFrontmatterLink('base_sha', 'binnacle.showCommit', { file: run.file, sha: run.git.baseSha });

      for (const [index, entry] of binnacle.entries.entries()) {
        if (index % entriesPerTask === entriesPerTask - 1) await yieldToEventLoop();
        if (token.isCancellationRequested) return [];
        documentLinks.push(...createEntryLinks(run, entry, binnacle.lines));
      }
      await yieldToEventLoop();
      return documentLinks.map((link, index) => (index < maxEagerLinkCount ? link.resolve() : link));
    },
    resolveDocumentLink: (link) => (link instanceof CommandLink ? link.resolve() : link),
  });

  const hovers = vscode.languages.registerHoverProvider(binnacleSelector, {
    provideHover: (document, { line, character }) => {
      const run = runs.findRunByFile(document.fileName);
      const word = findShaPositions(document.lineAt(line).text).find(
        ({ start, end }) => character >= start && character <= end,
      );
      const contents = run && word && describeCommit(run, word.sha);
      return contents && new vscode.Hover(contents, new vscode.Range(line, word.start, line, word.end));
    },
  });
  return vscode.Disposable.from(links, hovers);
}

function createEntryLinks({ file, git }: Run, entry: Entry, lines: readonly string[]): CommandLink[] {
  const links: CommandLink[] = [];
  const referencesStartLine = entry.sections.references[0]?.line ?? Infinity;
  for (let line = entry.line; line <= entry.endLine; line++) {
    const text = lines[line - 1] ?? '';
    const addLink = (start: number, end: number, command: string, target: Target): void =>
      void links.push(new CommandLink(new vscode.Range(line - 1, start, line - 1, end), command, { file, ...target }));
    for (const { sha, start, end } of findShaPositions(text))
      if (resolveLoggedCommit(git, sha)) addLink(start, end, 'binnacle.showCommit', { sha });
    if (line < referencesStartLine && !text.includes('::')) continue;
    for (const { start, end, symbol } of findFileReferences(text)) {
      if (symbol ?? line >= referencesStartLine)
        addLink(start, end, 'binnacle.openReference', { reference: text.slice(start, end) });
    }
  }
  return links;
}

function describeCommit({ git }: Run, name: string): vscode.MarkdownString | undefined {
  const commit = resolveLoggedCommit(git, name) ?? git.commits.find(({ sha }) => sha.startsWith(name));
  if (!commit) {
    const missing = git.missing.find(({ sha }) => sha.startsWith(name));
    return missing && buildTooltip(missing.subject ?? name, 'This commit is no longer on the branch.');
  }
  const rewrite = git.rewritten.find(({ from }) => from.startsWith(name));
  return buildTooltip(
    commit.subject,
    `${commit.short}, by ${commit.author}, ${formatLocalMinute(new Date(commit.authoredAt * 1000))}`,
    rewrite && `Rewritten since it was logged, ${rewrite.changed ? 'with other changes' : 'with the same changes'}.`,
  );
}
