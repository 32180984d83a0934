import { formatLocalMinute } from '../../common/dates';
import { toSingleLine } from '../../common/strings';
import { escapeProse } from '../../format/edit/escaping';
import { findCheckout, getRepoDirectory, readCurrentBranch } from '../../git/checkout';
import { readGitSummary } from '../../git/summary';
import { replaceFile } from '../../platform/fs/write';
import { redactAndTruncate } from '../../secrets/redact';
import type { Conversation } from './transcript';

const maxStatusLineCount = 15;

/**
 * Writes a snapshot to `file`. If `gitDeadlineMs` resolves before git responds, the git status and commits are omitted.
 */
export async function takeSnapshot(
  file: string,
  directory: string,
  loadConversation: () => Conversation,
  gitDeadline: Promise<undefined>,
): Promise<void> {
  const checkout = findCheckout(directory);
  const gitSummaryPromise = checkout && readGitSummary(checkout).catch(() => undefined);
  await new Promise(setImmediate);
  const { prompts, reply } = loadConversation();
  const shortPrompts = await formatRedactedBullets(prompts, 400);
  const shortReply = reply ? escapeProse(await redactAndTruncate(reply, 1000)) : [];

  const git = await Promise.race([gitSummaryPromise, gitDeadline]);
  const omittedLineCount = (git?.status.length ?? 0) - maxStatusLineCount;
  const status =
    git &&
    (git.status.length > 0
      ? [...git.status.slice(0, maxStatusLineCount), ...(omittedLineCount > 0 ? [`and ${omittedLineCount} more`] : [])]
      : ['clean']);
  const formatSection = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? ['', `### ${title}`, ...lines] : [];
  const lines = [
    `Taken before compaction, ${formatLocalMinute()}`,
    `Project: ${checkout ? getRepoDirectory(checkout) : directory}`,
    ...(checkout ? [`Branch: ${(await readCurrentBranch(checkout)) ?? 'detached HEAD'}`] : []),
    ...formatSection('Last prompts', shortPrompts),
    ...formatSection('Last reply', shortReply),
    ...formatSection('Git status', await formatRedactedBullets(status ?? [], 80)),
    ...formatSection('Last commits', await formatRedactedBullets(git?.commits ?? [], 100)),
  ];
  await replaceFile(file, `${lines.join('\n')}\n`, { private: true });
}

function formatRedactedBullets(texts: readonly string[], maxLength: number): Promise<string[]> {
  return Promise.all(texts.map(async (text) => `- ${toSingleLine(await redactAndTruncate(text, maxLength))}`));
}
