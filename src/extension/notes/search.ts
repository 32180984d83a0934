import { basename } from 'node:path';
import * as vscode from 'vscode';
import { formatCount } from '../../common/strings';
import { loadSearchPassages, type Passage, type PassageKind } from '../../search/corpus';
import { searchPassages as rank, type SearchHit } from '../../search/rank';
import { getWorkspaceFolderOrThrow, requireSelection } from '../commands/targets';
import { revealRawLine } from '../runs/navigation-commands';
import type { Services } from '../state/services';
import { escapeIcons, stripRowMarkup } from '../ui/safe-text';

const maxVisibleHits = 50;
const icons: Record<PassageKind, string> = {
  entry: 'notebook',
  decision: 'lightbulb',
  plan: 'checklist',
  worklog: 'note',
  state: 'pinned',
  'past state': 'history',
  memory: 'database',
  ticket: 'issues',
};

export async function showSearchPicker(services: Services): Promise<void> {
  const directory = getWorkspaceFolderOrThrow(services.runs);
  const quickPick = vscode.window.createQuickPick<vscode.QuickPickItem & { hit: SearchHit }>();
  const title = 'Search Runs and Notes';
  // `sortByLabel` works but is missing from the typings. Unless it is false, VS Code re-sorts the ranked hits.
  Object.assign(quickPick, {
    title,
    placeholder: 'Words, a ticket or a commit. Case and accents do not matter.',
    busy: true,
    sortByLabel: false,
  });
  const backupFiles = new Set(services.runs.inactiveRuns.map(({ run }) => run.file));
  let passages: Passage[] = [];
  const update = (): void => {
    const { hits, total } = rank(passages, quickPick.value, maxVisibleHits);
    quickPick.title =
      quickPick.value.trim() && !quickPick.busy ? `${title}: ${formatCount(total, 'match', 'matches')}` : title;
    quickPick.items = hits.map((hit) => ({
      label: `$(${icons[hit.kind]}) ${escapeIcons(stripRowMarkup(hit.snippet))}`,
      description: escapeIcons(
        hit.lines.flatMap(({ line, text }) => (line === hit.line ? [] : stripRowMarkup(text))).join(' … '),
      ),
      detail: escapeIcons(
        `${hit.kind}: ${stripRowMarkup(hit.title)} · ${backupFiles.has(hit.file) ? 'kept copy' : basename(hit.file)}:${hit.line}`,
      ),
      alwaysShow: true,
      hit,
    }));
  };
  const selected = new Promise<SearchHit | undefined>((resolve) => {
    quickPick.onDidAccept(() => quickPick.selectedItems[0] && resolve(quickPick.selectedItems[0].hit));
    quickPick.onDidHide(() => resolve(undefined));
  });
  quickPick.onDidChangeValue(update);
  quickPick.show();
  try {
    passages = await loadSearchPassages(directory, { keepCopies: false });
    quickPick.busy = false;
    update();
    await revealRawLine(services, await requireSelection(selected));
  } finally {
    quickPick.dispose();
  }
}
