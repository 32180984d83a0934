import { clientNames, findOrInstallClient } from './support/clients.mjs';

for (const name of clientNames) {
  const client = findOrInstallClient(name);
  console.log(client ? `${name} is at ${client}` : `${name} could not be installed.`);
  if (!client) process.exitCode = 1;
}
