import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Services } from '../../../src/extension/state/services';

export const demo = JSON.parse(process.env.BINNACLE_TEST_DEMO!);
export const extension = vscode.extensions.getExtension<Services>('binnacle.binnacle')!;
export const getWorktreeBinnacleFile = (worktree: string) => join(worktree, '.claude', 'binnacle.md');
export const executeEditorCommand = <T>(name: string, ...args: unknown[]) =>
  vscode.commands.executeCommand<T>(name.includes('.') ? name : `binnacle.${name}`, ...args);

export async function waitUntil<T>(getValue: () => T | Thenable<T>): Promise<NonNullable<T>> {
  for (
    const deadline = Date.now() + 15_000;
    Date.now() < deadline;
    await new Promise((resolve) => setTimeout(resolve, 20))
  ) {
    const value = await getValue();
    if (value) return value;
  }
  throw new Error(`Timed out after 15000 ms waiting for: ${getValue}`);
}

export async function waitForServices() {
  const extensionServices = await extension.activate();
  await waitUntil(() => extensionServices.runs.ready);
  return extensionServices;
}

export function execGit(cwd: string, ...args: string[]) {
  return execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function commitNewFile(cwd: string, subject: string) {
  writeFileSync(join(cwd, `${subject.replace(/\W/g, '')}.txt`), `${subject}\n`);
  execGit(cwd, 'add', '.');
  execGit(cwd, 'commit', '-m', subject);
  return execGit(cwd, 'rev-parse', '--short', 'HEAD');
}

export function execCli(cwd: string, args: string[], input = '', variables = {}) {
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1', ...variables };
  return execFileSync(process.execPath, [join(extension.extensionPath, 'dist/cli.js'), ...args], {
    cwd,
    input,
    env,
    encoding: 'utf8',
  });
}

/** Opens a run with the CLI, and waits until the extension has loaded it. */
export async function openRunByCli(task: string) {
  const plan = '- [ ] Session 1 — A: one\n- [ ] Session 2 — B: two\nA: One\n  A1: first\nB: Two\n  B1: second\n';
  const { worktree, file } = JSON.parse(execCli(demo.repo, ['open', '--task', task, '--draft', '-', '--json'], plan));
  const { runs } = await waitForServices();
  await waitUntil(() => runs.findRunByFile(file));
  return { worktree, file, run: () => runs.findRunByFile(file) };
}

export async function replaceInDocument(document: vscode.TextDocument, from: string | RegExp, to: string) {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(
    document.uri,
    new vscode.Range(0, 0, document.lineCount, 0),
    document.getText().replace(from, () => to),
  );
  await vscode.workspace.applyEdit(edit);
}

export const getActiveDocument = () => vscode.window.activeTextEditor!.document;
export const getActiveTabLabel = () => vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? '';
export const getBinnacleDiagnostics = (uri: vscode.Uri) =>
  vscode.languages.getDiagnostics(uri).filter(({ source }) => source === 'binnacle');
