import type { Operation } from '../operations/definition';
import { formatFlag, formatUsage, getOperand, getOptions } from './syntax';

function formatColumns(
  rows: readonly (readonly [string, string])[],
  width = Math.max(...rows.map(([left]) => left.length)),
): string[] {
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`);
}

export function formatHelpOverview(groups: Record<string, readonly Operation[]>): string {
  const toRows = (commands: readonly Operation[]): [string, string][] =>
    commands.map((command) => [`${command.name} ${getOperand(command)}`.trim(), command.summary]);
  const width = Math.max(
    ...Object.values(groups)
      .flatMap(toRows)
      .map(([left]) => left.length),
  );
  return [
    'Binnacle keeps the plan and the decisions of long work across an agent’s sessions.',
    '',
    'Usage: binnacle [-C DIR] [--run ID] COMMAND [--json]',
    ...Object.entries(groups).flatMap(([title, commands]) => [
      '',
      `${title}:`,
      ...formatColumns(toRows(commands), width),
    ]),
    '',
    '`binnacle COMMAND --help` gives a command’s options. FILE may be - for standard input.',
  ].join('\n');
}

export function formatCommandHelp(operation: Operation): string {
  const { summary, details } = operation;
  return [
    `Usage: binnacle ${formatUsage(operation)} [options]`,
    '',
    `${summary}.`,
    '',
    ...formatColumns(
      Object.entries(getOptions(operation)).map(([name, { value, help }]) => [formatFlag(name, value), help]),
    ),
    ...(details ? ['', details] : []),
  ].join('\n');
}
