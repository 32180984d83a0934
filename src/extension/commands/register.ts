import * as vscode from 'vscode';
import { BinnacleError, getErrorMessage } from '../../common/errors';
import type { Services } from '../state/services';
import type { Target } from '../state/target';
import { isCommandAllowed, markTrustRequired } from '../state/trust';
import { formatEditorError } from '../ui/error-hints';
import { escapeLinks } from '../ui/safe-text';
import { TreeNode } from '../ui/tree-node';
import { listEditorCommands, type EditorCommand } from './table';

/** The manifest's `view/item/context` menu names `binnacle.row.NAME`, which runs the handler of `binnacle.NAME`. */
const rowCommandPrefix = 'binnacle.row.';

interface Manifest {
  contributes: { commands: { command: string }[] };
}

/** For `binnacle.row.NAME`. Throws if VS Code could not resolve the row: no other target may be substituted. */
function getRowTarget(argument: unknown): Target {
  if (argument instanceof TreeNode) return argument.row.target ?? {};
  throw new BinnacleError('not-found', 'Nothing was done: the view was reloading that row. Choose the action again.');
}

/**
 * Resolves the target of `binnacle.NAME`. `argument` is a URI from an editor menu, a `Target` from a codelens, or
 * undefined from the palette.
 */
async function resolveTarget({ focus }: Services, { changesRun }: EditorCommand, argument: unknown): Promise<Target> {
  if (argument instanceof vscode.Uri) return { file: argument.fsPath };
  // A button in a view's title receives the focused row, which is not its target.
  const target: Target = typeof argument === 'object' && argument && !(argument instanceof TreeNode) ? argument : {};
  return changesRun && !target.file && !target.shelved ? focus.resolveImplicitTarget() : target;
}

export function registerCommands(services: Services): vscode.Disposable {
  const registerCommand = (
    commandId: string,
    { name, loadHandler }: EditorCommand,
    getTarget: (argument: unknown) => Target | Promise<Target>,
  ): vscode.Disposable =>
    vscode.commands.registerCommand(commandId, async (argument: unknown) => {
      services.log.info(`Executing ${commandId}`);
      try {
        if (!isCommandAllowed(`binnacle.${name}`))
          throw new BinnacleError(
            'untrusted',
            `Cannot run ${commandId}: Binnacle only reads in a workspace that is not trusted.`,
          );
        if (!services.runs.ready) await services.runs.refreshRuns();
        const target = await getTarget(argument);
        await (
          await loadHandler()
        )(services, target);
      } catch (error) {
        if (error instanceof vscode.CancellationError) return;
        services.log.error(
          `${name}: ${error instanceof BinnacleError ? error.message : ((error as Error).stack ?? getErrorMessage(error))}`,
        );
        // A button makes VS Code expand the notification to its full text.
        void vscode.window
          .showErrorMessage(escapeLinks(formatEditorError(error)), error instanceof BinnacleError ? 'OK' : 'Show Log')
          .then((selected) => selected === 'Show Log' && services.log.show());
      }
    });
  const editorCommands = listEditorCommands();
  for (const { name, needsTrust } of editorCommands) if (needsTrust) markTrustRequired(`binnacle.${name}`);
  const { commands } = (services.context.extension.packageJSON as Manifest).contributes;
  const declaredIds = new Set(commands.map(({ command }) => command));
  return vscode.Disposable.from(
    ...editorCommands.flatMap((command) => {
      const { name } = command;
      const rowCommandId = rowCommandPrefix + name;
      return [
        registerCommand(`binnacle.${name}`, command, (argument) => resolveTarget(services, command, argument)),
        ...(declaredIds.has(rowCommandId) ? [registerCommand(rowCommandId, command, getRowTarget)] : []),
      ];
    }),
  );
}
