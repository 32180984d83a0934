import type { TranscriptFormat } from '../../clients/client';
import { getFileSize } from '../../platform/fs/files';
import { parseLine, readLinesInReverse } from '../../platform/fs/json-lines';

// A transcript's format is internal to its client, so every field is validated. Files are read from the end.

const maxPromptCount = 4;

export interface Conversation {
  /** Oldest first. */
  prompts: string[];
  reply: string | undefined;
}

function startsWith(line: Buffer, prefix: string | undefined): boolean {
  return prefix !== undefined && line.toString('latin1', 0, prefix.length) === prefix;
}

/**
 * Reads the last `maxPromptCount` user prompts and the last reply. `deadline` is in milliseconds since process start.
 */
export function readConversation(file: string, format: TranscriptFormat, deadline: number): Conversation {
  const prompts: string[] = [];
  const reply: string[] = [];
  let replyId: unknown;
  let isReplyComplete = false;
  let isRepeated = false;
  for (const line of readLinesInReverse(file, Infinity)) {
    if ((prompts.length === maxPromptCount && isReplyComplete) || process.uptime() * 1000 > deadline) break;
    isRepeated =
      startsWith(line, format.compaction?.end) || (isRepeated && !startsWith(line, format.compaction?.start));
    if (isRepeated) continue;
    const message = format.skips?.(line.subarray(0, 1024), isReplyComplete) ? undefined : format.read(parseLine(line));
    if (!message) continue;
    if ('prompt' in message) {
      if (!message.prompt.trim() || format.isSyntheticPrompt?.(message.prompt)) continue;
      if (prompts.length < maxPromptCount) prompts.unshift(message.prompt);
      isReplyComplete ||= reply.length > 0;
      continue;
    }
    isReplyComplete ||= reply.length > 0 && message.id !== replyId;
    // A client may repeat a record for each of its tool calls.
    if (isReplyComplete || !message.reply.trim() || message.reply === reply[0]) continue;
    reply.unshift(message.reply);
    replyId = message.id;
  }
  return { prompts, reply: reply.join('\n') || undefined };
}

/** Whether a compaction is recorded in the bytes from `start` on. */
export function wasCompactedSince(file: string, format: TranscriptFormat, start: number): boolean {
  // Read one extra byte, so that a record that begins at `start` is complete.
  for (const line of readLinesInReverse(file, (getFileSize(file) ?? 0) - start + 1))
    if (startsWith(line, format.compaction?.start)) return true;
  return false;
}
