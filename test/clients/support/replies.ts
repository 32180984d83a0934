import { randomUUID } from 'node:crypto';

export interface ContentBlock {
  type: string;
  text?: string;
  content?: Content;
  is_error?: boolean;
  [field: string]: unknown;
}
export type Content = string | ContentBlock[];

export interface RequestBody {
  system?: Content;
  messages: { role: string; content: Content }[];
  tools?: { name: string }[];
}

/** A reply of the mock model. `inputTokens` is the context usage that is reported to the client. */
export type ScriptedReply = string | (({ text: string } | { tool: string; input: object }) & { inputTokens?: number });

export interface MockReply {
  block: ContentBlock;
  inputTokens: number;
  /** An HTTP error to send instead. */
  failure?: { status: number; body: object; headers?: Record<string, string> };
}

export function getContentText(content: Content = ''): string {
  if (typeof content === 'string') return content;
  return content.map((block) => block.text ?? getContentText(block.content)).join('\n');
}

/** All the text that a request shows the model, unescaped, apart from tool calls and definitions. */
export function getRequestText({ system, messages }: RequestBody): string {
  return [system, ...messages.map(({ content }) => content)].map(getContentText).join('\n');
}

/** Returns false for the client's internal requests, which must not consume scripted replies. */
export function isScripted(body: RequestBody): boolean {
  return Boolean(body.tools?.length) && !isCompaction(body);
}

export function createDefaultReply(body: RequestBody): MockReply {
  return toMockReply(isCompaction(body) ? '<summary>The conversation so far.</summary>' : 'Done.');
}

export function toMockReply(reply: ScriptedReply): MockReply {
  if (typeof reply === 'string') return toMockReply({ text: reply });
  const block =
    'text' in reply
      ? { type: 'text', text: reply.text }
      : { type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, name: reply.tool, input: reply.input };
  return { block, inputTokens: reply.inputTokens ?? 1_000 };
}

function isCompaction({ messages = [] }: RequestBody): boolean {
  return getContentText(messages.findLast(({ role }) => role === 'user')?.content).includes(
    'create a detailed summary',
  );
}
