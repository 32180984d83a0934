import { asObject, asObjectArray, asString } from '../common/json-access';
import { maxJsonLineBytes, parseLine, readLinesInReverse } from '../platform/fs/json-lines';
import type { TranscriptFormat } from './client';
import { sumNumericFields } from './common';

const syntheticPromptPattern =
  /^\s*(?:<command-|<local-command-|<bash-|<task-notification>|<system-reminder>|\[Request interrupted)/;

/** True for a synthetic block, including the open file or selection that an editor adds to the user's input. */
function isInjectedText(text: string): boolean {
  return syntheticPromptPattern.test(text) || /^<ide_(?:opened_file|selection)>/.test(text);
}

function extractText(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = asObjectArray(content);
  if (blocks.some(({ type }) => type === 'tool_result')) return '';
  return blocks
    .flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' && !isInjectedText(text) ? text : []))
    .join('\n');
}

export const claudeTranscript: TranscriptFormat = {
  read(record) {
    const [message, attachment] = [asObject(record.message), asObject(record.attachment)];
    if (record.isSidechain) return undefined;
    if (record.type === 'assistant') return { reply: extractText(message.content), id: message.id };
    const isUserInput = record.type === 'user' && !record.isMeta && !record.isCompactSummary;
    return {
      prompt: extractText(isUserInput ? message.content : attachment.type === 'queued_command' && attachment.prompt),
    };
  },
  // Tool results are most of a transcript. Quotes inside JSON strings are escaped, so message text cannot match.
  skips: (head, hasReply) => head.includes('"type":"tool_result"') || (hasReply && head.includes('"role":"assistant"')),
  isSyntheticPrompt: (prompt) => syntheticPromptPattern.test(prompt),
};

export const inputTokenFields = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens'];

export function readContextUsage(file: string): { used: number; model: string | undefined } | undefined {
  for (const line of readLinesInReverse(file, 2 * maxJsonLineBytes)) {
    const record = line.includes('"usage"') ? parseLine(line) : {};
    const { usage, model } = asObject(record.type === 'assistant' && !record.isSidechain && record.message);
    const used = sumNumericFields(usage, ...inputTokenFields);
    if (used > 0) return { used, model: asString(model) };
  }
  return undefined;
}
