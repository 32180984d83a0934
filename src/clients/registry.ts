import { BinnacleError } from '../common/errors';
import { truncateText } from '../common/strings';
import { claude } from './claude';
import type { Client } from './client';
import { codex } from './codex';
import { copilot } from './copilot';
import { gemini } from './gemini';

export const clients: readonly Client[] = [claude, codex, gemini, copilot];

/** Used if `--agent` is omitted, and for records of versions that supported no other client. */
export const defaultClient = claude;

export function findClient(name: string | undefined): Client | undefined {
  return clients.find((client) => client.name === (name ?? defaultClient.name));
}

export function getClientOrThrow(name: string | undefined): Client {
  const client = findClient(name?.trim().toLowerCase());
  if (client) return client;
  const names = clients.map((each) => each.name).join(', ');
  throw new BinnacleError(
    'usage',
    `"${truncateText(name ?? '', 40)}" is not an agent that Binnacle knows. Choose one of: ${names}.`,
  );
}

/** Returns the client's label, or `name` if it is not a supported client. */
export function getAgentLabel(name: string | undefined): string {
  return findClient(name)?.label ?? name ?? '';
}

/** Returns the client that runs this command, or undefined if the environment has markers of none or several. */
export function detectCallingClient(): Client | undefined {
  const [client, other] = clients.filter(({ variables }) => process.env[variables.marker]);
  return other ? undefined : client;
}

export function isCallingSession(id: string): boolean {
  return clients.some(({ variables: { session } }) => session !== undefined && process.env[session] === id);
}
