// Encoders for the four model APIs. Each converts `{ block, inputTokens }`, where `block` is text or a tool call, to
// stream events with only the fields that the real clients require.

function encodeMessages({ block, inputTokens }, { model }) {
  const isText = block.type === 'text';
  const usage = { input_tokens: inputTokens, output_tokens: 1 };
  const message = { id: `msg_${crypto.randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage };
  const delta = isText
    ? { type: 'text_delta', text: block.text }
    : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) } },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: isText ? 'end_turn' : 'tool_use' }, usage },
    { type: 'message_stop' },
  ];
}

function toResponsesItem({ type, id, text, name, input }) {
  if (type === 'text') return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  if (typeof input === 'string') return { type: 'custom_tool_call', call_id: id, name, input };
  const [, namespace, member = name] = /^(.*)\.(.*)$/.exec(name) ?? [];
  return { type: 'function_call', call_id: id, namespace, name: member, arguments: JSON.stringify(input) };
}

function encodeResponses({ block, inputTokens }) {
  const id = `resp_${crypto.randomUUID()}`;
  const usage = { input_tokens: inputTokens, output_tokens: 1, total_tokens: inputTokens + 1 };
  return [
    { type: 'response.created', response: { id } },
    { type: 'response.output_item.done', item: toResponsesItem(block) },
    { type: 'response.completed', response: { id, usage } },
  ];
}

function encodeGenerateContent({ block, inputTokens }) {
  const part = block.type === 'text' ? { text: block.text } : { functionCall: { name: block.name, args: block.input } };
  const usageMetadata = { promptTokenCount: inputTokens, candidatesTokenCount: 1, totalTokenCount: inputTokens + 1 };
  return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
}

function encodeChatCompletions({ block, inputTokens }, { model }) {
  const call = { name: block.name, arguments: JSON.stringify(block.input) };
  const [delta, finish_reason] =
    block.type === 'text'
      ? [{ content: block.text }, 'stop']
      : [{ tool_calls: [{ index: 0, id: block.id, type: 'function', function: call }] }, 'tool_calls'];
  const chunk = { id: crypto.randomUUID(), object: 'chat.completion.chunk', created: 1, model };
  const usage = { prompt_tokens: inputTokens, completion_tokens: 1, total_tokens: inputTokens + 1 };
  return [
    { ...chunk, choices: [{ index: 0, delta: { role: 'assistant', ...delta }, finish_reason: null }] },
    { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
  ];
}

/** The encoder for each request path suffix. */
export const encodersByPathSuffix = {
  '/v1/messages': encodeMessages,
  '/responses': encodeResponses,
  ':streamGenerateContent': encodeGenerateContent,
  ':generateContent': encodeGenerateContent,
  '/chat/completions': encodeChatCompletions,
};
