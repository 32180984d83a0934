import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createDefaultReply, type MockReply, type RequestBody } from './replies';

export interface ClientLaunchOptions {
  executable: string;
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  /** Port of the mock API. Defaults to any free port. */
  port?: number;
}

export interface ClientExitResult {
  /** Null if a signal terminated the process. */
  exitCode: number | null;
  stderr: string;
}

type SupervisorCommand =
  | ({ type: 'start' } & ClientLaunchOptions)
  | { type: 'write'; line: string }
  | { type: 'end' | 'kill' }
  | { type: 'reply'; requestId: string; reply: MockReply };

type SupervisorEvent = { id: string } & (
  | { type: 'line'; line: string }
  | { type: 'request'; requestId: string; body: RequestBody }
  | ({ type: 'exit' } & ClientExitResult)
);

/** The test's handle on one process that supervisor.mjs runs in the sandbox. */
export class ClientProcess {
  onLine: (line: string) => void = () => {};
  onRequest: (body: RequestBody) => MockReply | Promise<MockReply> = createDefaultReply;
  readonly exited: Promise<ClientExitResult>;
  private readonly id = randomUUID();

  constructor(
    private readonly supervisor: ChildProcess,
    launch: ClientLaunchOptions,
  ) {
    this.exited = new Promise((resolve) => {
      supervisor.once('exit', () => resolve({ exitCode: null, stderr: 'The sandbox closed.' }));
      supervisor.on('message', (event: SupervisorEvent) => {
        if (event.id !== this.id) return;
        if (event.type === 'line') this.onLine(event.line);
        else if (event.type === 'exit') resolve({ exitCode: event.exitCode, stderr: event.stderr });
        else
          void Promise.resolve(this.onRequest(event.body)).then((reply) =>
            this.sendCommand({ type: 'reply', requestId: event.requestId, reply }),
          );
      });
    });
    this.sendCommand({ type: 'start', ...launch });
  }

  write(message: object | string): void {
    this.sendCommand({ type: 'write', line: typeof message === 'string' ? message : JSON.stringify(message) });
  }

  end(): Promise<ClientExitResult> {
    this.sendCommand({ type: 'end' });
    return this.exited;
  }

  kill(): Promise<ClientExitResult> {
    this.sendCommand({ type: 'kill' });
    return this.exited;
  }

  private sendCommand(command: SupervisorCommand): void {
    if (this.supervisor.connected) this.supervisor.send({ id: this.id, ...command });
  }
}
