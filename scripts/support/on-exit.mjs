import { constants } from 'node:os';

/** Runs the synchronous `handler` on exit, SIGINT, SIGTERM or SIGHUP. Handlers run in reverse registration order. */
export function onExit(handler) {
  process.prependListener('exit', handler);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
