// Runs inside the sandbox's network and PID namespaces. It starts each client with a separate mock API, and relays
// their messages to the test over IPC. The message types are in client-process.ts.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { startMockApi } from './mock-api.mjs';

const clients = new Map();
const replyResolvers = new Map();

async function startClient({ id, executable, args, cwd, env, port }) {
  const sendEvent = (event) => process.send({ id, ...event });
  const api = await startMockApi((body) => {
    const requestId = crypto.randomUUID();
    sendEvent({ type: 'request', requestId, body });
    return new Promise((resolve) => replyResolvers.set(requestId, resolve));
  }, port);
  const baseUrlEnv = {
    ANTHROPIC_BASE_URL: api.url,
    GOOGLE_GEMINI_BASE_URL: api.url,
    COPILOT_PROVIDER_BASE_URL: api.url,
  };
  const client = spawn(executable, args, { cwd, env: { ...env, ...baseUrlEnv } });
  clients.set(id, client);

  let stderr = '';
  createInterface({ input: client.stdout }).on('line', (line) => sendEvent({ type: 'line', line }));
  client.stderr.on('data', (chunk) => (stderr += chunk));
  client.stdin.on('error', (error) => (stderr += error.message));
  client.on('error', (error) => (stderr += `${error.message} (in ${cwd})`));
  client.on('close', (exitCode) => {
    api.close();
    sendEvent({ type: 'exit', exitCode, stderr });
  });
}

const handlers = {
  start: startClient,
  write: ({ id, line }) => clients.get(id).stdin.write(`${line}\n`),
  end: ({ id }) => clients.get(id).stdin.end(),
  kill: ({ id }) => clients.get(id).kill('SIGKILL'),
  reply: ({ requestId, reply }) => replyResolvers.get(requestId)(reply),
};

// Commands run sequentially, so that `write` cannot precede the end of `start`.
let commandQueue = Promise.resolve();
process.on('message', (command) => (commandQueue = commandQueue.then(() => handlers[command.type](command))));
process.on('disconnect', () => {
  for (const client of clients.values()) client.kill('SIGKILL');
  process.exit();
});
process.send({ type: 'ready' });
