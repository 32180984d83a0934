import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { registerAgentConnections } from '../../../src/extension/sessions/agent-connections';
import { waitForServices } from './support';

describe('agents', () => {
  it('the extension starts in an editor that has no API for MCP servers', async () => {
    const extensionServices = await waitForServices();
    const { registerMcpServerDefinitionProvider } = vscode.lm;
    Object.assign(vscode.lm, { registerMcpServerDefinitionProvider: undefined });
    try {
      assert.doesNotThrow(() => registerAgentConnections(extensionServices).dispose());
    } finally {
      Object.assign(vscode.lm, { registerMcpServerDefinitionProvider });
    }
  });
});
