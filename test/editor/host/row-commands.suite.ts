import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { Tree, type Row } from '../../../src/extension/ui/tree';
import { execCli, executeEditorCommand, extension, openRunByCli, waitForServices } from './support';

describe('row commands', () => {
  it('do nothing when VS Code passes no row', async () => {
    const { worktree, file, run } = await openRunByCli('Shown run');
    const { runs, log } = await waitForServices();
    runs.setSelectedRun(file);
    const commandIds = extension.packageJSON.contributes.menus['view/item/context'].map((item) => item.command);
    const errors: string[] = [];
    const logError = log.error;
    log.error = (message) => void errors.push(String(message));
    try {
      for (const commandId of commandIds) await executeEditorCommand(commandId, undefined);
    } finally {
      log.error = logError;
    }
    assert.equal(errors.filter((message) => message.includes('Nothing was done')).length, commandIds.length);
    assert.equal(run()?.gate, 'continue');
    await vscode.commands.executeCommand('notifications.clearAll');
    execCli(worktree, ['archive']);
  });
});

describe('Tree.refresh', () => {
  const createRow = (key: string, fields: Partial<Row> = {}): Row => ({ key, label: key, ...fields });

  /** Loads `before` with its children and tooltips, and returns the keys that an update to `after` invalidates. */
  function getInvalidatedKeys(before: Row[], after: Row[]) {
    let rows = before;
    const tree = new Tree('binnacle.test', () => rows);
    for (const node of tree.getChildren()) {
      tree.getChildren(node);
      tree.resolveTreeItem(node.item, node);
    }
    const keys: string[] = [];
    tree.onDidChangeTreeData((nodes) => keys.push(...(nodes?.map(({ row }) => row.key) ?? ['root'])));
    rows = after;
    tree.refreshRows();
    tree.dispose();
    return keys;
  }
  const createParent = (...children: Row[]) => createRow('parent', { children: () => children });
  const createRowWithTooltip = (text: string) => createRow('a', { tooltip: () => new vscode.MarkdownString(text) });
  const [a, b] = [createRow('a'), createRow('b')];
  const cases: [string, Row[], Row[], string[]][] = [
    ['nothing for equal rows', [createRowWithTooltip('1'), b], [createRowWithTooltip('1'), b], []],
    ['only the changed row', [a, b], [a, { ...b, description: '2' }], ['b']],
    ['a row whose cached tooltip changed', [createRowWithTooltip('1')], [createRowWithTooltip('2')], ['a']],
    ['only the changed child', [createParent(a, b)], [createParent(a, { ...b, kind: 'draft' })], ['b']],
    ['the parent of an added child', [createParent(a)], [createParent(a, b)], ['parent']],
    ['the root when rows move', [a, b], [b, a], ['root']],
    ['the root when a row has another run', [{ ...a, target: { id: '1' } }], [{ ...a, target: { id: '2' } }], ['root']],
  ];
  for (const [title, before, after, expected] of cases)
    it(`invalidates ${title}`, () => assert.deepEqual(getInvalidatedKeys(before, after), expected));
});
