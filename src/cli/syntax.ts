import type { Operation } from '../operations/definition';

// Derives a command's operand and options from its operation.

export interface Option {
  /** The placeholder, for an option that takes a value. */
  value?: string | undefined;
  required?: boolean | undefined;
  help: string;
}

const sharedOptions: Record<string, Option> = {
  C: { value: 'DIR', help: 'Run as if started in DIR' },
  run: { value: 'ID', help: 'Act on the run with this id or branch, from anywhere in the repo' },
  json: { help: 'Print JSON' },
  help: { help: 'Show this help' },
};

export function toOptionName(parameterName: string): string {
  return parameterName.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function formatFlag(name: string, value = ''): string {
  return `${name.length === 1 ? '-' : '--'}${name} ${value}`.trim();
}

/** Returns the operand's placeholder, or an empty string if the command has no operand. */
export function getOperand({ cli, input = {} }: Operation): string {
  return cli?.runOperand ?? Object.values(input).find(({ operand }) => operand)?.operand ?? '';
}

export function getOptions({ input = {} }: Operation): Record<string, Option> {
  const options: Record<string, Option> = {};
  for (const [
    name,
    { type, value = type === 'file' ? 'FILE' : undefined, required, help, choices = {} },
  ] of Object.entries(input)) {
    if (help) options[toOptionName(name)] = { value, required, help };
    for (const [choice, choiceHelp] of Object.entries(choices)) options[choice] = { help: choiceHelp };
  }
  return { ...options, ...sharedOptions };
}

/** Returns the command's name, its operand and its required options. */
export function formatUsage(operation: Operation): string {
  const flags = Object.entries(getOptions(operation)).map(
    ([name, { required, value }]) => required && formatFlag(name, value),
  );
  return [operation.name, getOperand(operation), ...flags].filter(Boolean).join(' ');
}
