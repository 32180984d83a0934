import * as vscode from 'vscode';
import { requireSelection } from '../commands/targets';
import { formatEditorError } from './error-hints';
import { escapeLinks } from './safe-text';

/** Prompts for text and calls `save`. If that throws, prompts again with the error and the same input. */
export async function promptAndSave(
  getPrompt: () => Promise<{ title: string; prompt: string | undefined; save: (text: string) => Promise<unknown> }>,
): Promise<void> {
  for (let [value, failure] = ['', '']; ;) {
    const { title, prompt = '', save } = await getPrompt();
    value = await requireSelection(
      vscode.window.showInputBox({
        title,
        value,
        prompt: escapeLinks(`${failure} ${prompt}`.trim()),
        ignoreFocusOut: true,
      }),
    );
    try {
      await save(value);
      return;
    } catch (error) {
      failure = `Not saved. ${formatEditorError(error)}`;
    }
  }
}
