import { appendFileSync, writeFileSync } from 'node:fs';
import { createTextGenerator } from './text-generator.mjs';

export const lastPrompt = 'Now cap the backoff at eight seconds.';

const formatLine = (type, message) =>
  `${JSON.stringify({ type, isSidechain: false, message: { role: type, ...message } })}\n`;
const usage = { input_tokens: 12, cache_creation_input_tokens: 900, cache_read_input_tokens: 84_000 };

/** Writes about `bytes` bytes, mostly tool results. With `promptEvery: Infinity`, only the first line is a prompt. */
export function writeTranscript(file, seed, { bytes, promptEvery = 10 }) {
  const prose = createTextGenerator(seed);
  const outputs = Array.from({ length: 50 }, () => prose.paragraph(5 + prose.below(400)));
  const formatReply = (id, block) => formatLine('assistant', { id, content: [block], usage });
  writeFileSync(file, formatLine('user', { content: lastPrompt }));
  for (let callNumber = 1, writtenBytes = 0; writtenBytes < bytes; callNumber++) {
    const id = `call_${callNumber}`;
    const text = [
      callNumber % promptEvery === 0 ? formatLine('user', { content: `Please ${prose.action()}. ${lastPrompt}` }) : '',
      formatReply(id, { type: 'text', text: prose.paragraph(2) }),
      formatReply(id, { type: 'tool_use', id, name: 'Read', input: { file_path: prose.file() } }),
      formatLine('user', { content: [{ tool_use_id: id, type: 'tool_result', content: outputs[prose.below(50)] }] }),
    ].join('');
    appendFileSync(file, text);
    writtenBytes += Buffer.byteLength(text);
  }
  // Without `flush`, the next fsync by a timed process would wait for this data.
  appendFileSync(file, formatReply('last', { type: 'text', text: prose.paragraph(3) }), { flush: true });
  return file;
}
