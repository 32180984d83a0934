import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { extension, waitForServices } from './support';

describe('the commands', () => {
  it('in the manifest are all registered', async () => {
    const { log } = await waitForServices();
    const registeredIds = (await vscode.commands.getCommands(true)).filter(
      // VS Code registers commands of its own for each view.
      (id) => /^binnacle\.(?:row\.)?\w+$/.test(id),
    );
    const declaredIds: string[] = extension.packageJSON.contributes.commands.map(({ command }) => command);
    assert.deepEqual(
      declaredIds.filter((id) => !registeredIds.includes(id)),
      [],
    );
    // scripts/editor/command-coverage.mjs reads these lines.
    for (const id of registeredIds) log.info(`Registered ${id}`);
  });
});
