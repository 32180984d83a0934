import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreExpectedErrors } from '../../common/errors';
import { withTemporaryDirectory } from '../../platform/fs/temporary-directory';
import { runGit } from '../command';

/** Returns the three-way merge of `contents`, or undefined if it has a conflict or cannot be computed. */
export async function mergeContents(
  root: string,
  contents: Record<'ours' | 'base' | 'theirs', Buffer>,
  signal?: AbortSignal,
): Promise<Buffer | undefined> {
  const merged = await ignoreExpectedErrors(() =>
    withTemporaryDirectory('binnacle-merge-', async (directory) => {
      for (const [name, bytes] of Object.entries(contents)) writeFileSync(join(directory, name), bytes);
      await runGit(root, ['merge-file', ...['ours', 'base', 'theirs'].map((name) => join(directory, name))], {
        signal,
      });
      return readFileSync(join(directory, 'ours'));
    }),
  );
  signal?.throwIfAborted();
  return merged;
}
