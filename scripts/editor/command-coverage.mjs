// Compares the commands that the extension registers with those that the editor tests execute.
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Appends the extension's logs in `profileDirectory` to the file that BINNACLE_TEST_COMMAND_LOG names, if it is set. */
export function saveExtensionLogs(profileDirectory) {
  const [commandLog, logsDirectory] = [process.env.BINNACLE_TEST_COMMAND_LOG, join(profileDirectory, 'data', 'logs')];
  if (!commandLog || !existsSync(logsDirectory)) return;
  for (const path of readdirSync(logsDirectory, { recursive: true, encoding: 'utf8' }))
    if (path.endsWith('Binnacle.log')) appendFileSync(commandLog, readFileSync(join(logsDirectory, path)));
}

/** Returns the ids in the `Registered` lines of `commandLog` that have no `Executing` line. */
export function findUnexecutedCommands(commandLog) {
  const text = readFileSync(commandLog, 'utf8');
  const findIds = (verb) => [...text.matchAll(new RegExp(`${verb} (binnacle\\.\\S+)`, 'g'))].map(([, id]) => id);
  const [registeredIds, executedIds] = [findIds('Registered'), new Set(findIds('Executing'))];
  if (registeredIds.length === 0) throw new Error(`${commandLog} lists no registered command.`);
  return registeredIds.filter((id) => !executedIds.has(id));
}
