import type { ClientExitResult, ClientProcess } from './client-process';
import { createDefaultReply, getContentText, getRequestText, isScripted, toMockReply } from './replies';
import type { Content, RequestBody, ScriptedReply } from './replies';

export const conversationArgs = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--permission-prompt-tool=stdio',
];

export interface PermissionPrompt {
  tool: string;
  input: object;
}

/** A line of the client's output. */
export interface ClientEvent {
  type: string;
  session_id?: string;
  request_id?: string;
  request?: { subtype: string; tool_name: string; input: object };
  message?: { content: Content };
  result?: string;
  [field: string]: unknown;
}

export interface Turn {
  requests: RequestBody[];
  /** `getRequestText` of each item of `requests`. */
  requestTexts: string[];
  toolResults: { text: string; isError: boolean }[];
  permissionPrompts: PermissionPrompt[];
  events: ClientEvent[];
  result: string;
  sessionId: string;
}

/** One conversation with the real client. The test supplies both the prompts and the model's replies. */
export class Client {
  private requests: RequestBody[] = [];
  private events: ClientEvent[] = [];
  private replies: ScriptedReply[] = [];
  private isAllowed: (prompt: PermissionPrompt) => boolean = () => true;
  private onResult: (event: ClientEvent) => void = () => {};

  constructor(private readonly process: ClientProcess) {
    process.onLine = (line) => this.handleEvent(JSON.parse(line) as ClientEvent);
    process.onRequest = (body) => {
      this.requests.push(body);
      const reply = isScripted(body) ? this.replies.shift() : undefined;
      return reply === undefined ? createDefaultReply(body) : toMockReply(reply);
    };
  }

  /** Sends `prompt`. Each model request gets the next of `replies`, or "Done." if none remains. */
  async sendPrompt(
    prompt: string,
    replies: ScriptedReply[] = [],
    isAllowed: (prompt: PermissionPrompt) => boolean = () => true,
  ): Promise<Turn> {
    this.replies = [...replies];
    this.isAllowed = isAllowed;
    const result = await new Promise<ClientEvent>((resolve, reject) => {
      this.onResult = resolve;
      void this.process.exited.then(({ exitCode, stderr }) => {
        reject(new Error(`The client exited during a turn, with exit code ${exitCode}.\n${stderr}`));
      });
      this.process.write({ type: 'user', message: { role: 'user', content: prompt } });
    });
    return createTurn(this.requests.splice(0), this.events.splice(0), result);
  }

  /** Closes stdin, so that the client exits normally. */
  end(): Promise<ClientExitResult> {
    return this.process.end();
  }

  /** Sends SIGKILL, so that no hook runs. */
  kill(): Promise<ClientExitResult> {
    return this.process.kill();
  }

  private handleEvent(event: ClientEvent): void {
    this.events.push(event);
    if (event.type === 'result') this.onResult(event);
    const prompt = toPermissionPrompt(event);
    if (!prompt) return;
    const response = this.isAllowed(prompt)
      ? { behavior: 'allow', updatedInput: prompt.input }
      : { behavior: 'deny', message: 'The user refused.' };
    this.process.write({
      type: 'control_response',
      response: { subtype: 'success', request_id: event.request_id, response },
    });
  }
}

function toPermissionPrompt({ request }: ClientEvent): PermissionPrompt | undefined {
  return request?.subtype === 'can_use_tool' ? { tool: request.tool_name, input: request.input } : undefined;
}

function createTurn(requests: RequestBody[], events: ClientEvent[], result: ClientEvent): Turn {
  return {
    requests,
    requestTexts: requests.map(getRequestText),
    toolResults: events
      .flatMap(({ message }) => (Array.isArray(message?.content) ? message.content : []))
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ text: getContentText(block.content), isError: block.is_error === true })),
    permissionPrompts: events.flatMap((event) => toPermissionPrompt(event) ?? []),
    events,
    result: result.result ?? '',
    sessionId: result.session_id ?? '',
  };
}
