import { hasErrorCode } from '../common/errors';
import { abbreviateSha } from '../common/strings';
import type { RunTarget } from '../runs/location';
import { assertActionAllowed, checkPreconditions } from '../runs/model/preconditions';
import type { Run } from '../runs/model/run';
import { createShaPrefixFinder } from '../runs/reconcile/logged';
import { acceptRawText } from '../runs/store/backup/save-text';
import { writeRewriteMap } from '../runs/store/records/rewrite-map';
import { getStoredRunOrThrow, runTransaction } from '../runs/store/transact';
import { isRevertingFix } from './fix';

/** Accepts forbidden edits and missing commits as deliberate, and describes each. The previous text is backed up. */
export async function acceptChanges(target: RunTarget): Promise<string[]> {
  let accepted: string[] = [];
  await runTransaction(target, async (run, lease) => {
    if (hasErrorCode(checkPreconditions(run, 'accept'), 'nothing-to-do')) return {};
    assertActionAllowed(run, 'accept');
    const missing = [...run.git.missing, ...run.git.untraced];
    accepted = listChangesToAccept(run);
    const stored = getStoredRunOrThrow(run);
    if (missing.length > 0) {
      const rewrites = new Map(stored.fates().records);
      const members = [...rewrites.values()].flatMap(({ members = [] }) => members);
      const [isMissing, isUntraced] = [createShaPrefixFinder(missing), createShaPrefixFinder(run.git.untraced)];
      for (const name of [...(run.digest?.logged.map((each) => each.name) ?? []), ...members])
        if (isMissing(name))
          rewrites.set(name, { ...rewrites.get(name), dropped: true, untraced: isUntraced(name) && true });
      await writeRewriteMap(stored, rewrites, lease);
    }
    if (run.hasUnacceptedEdits) await acceptRawText(stored, run.reading, lease);
    return {};
  });
  return accepted;
}

export function listChangesToAccept({ findings, git }: Run): string[] {
  return [
    ...findings()
      .filter(isRevertingFix)
      .map(({ message }) => message),
    ...[...git.missing, ...git.untraced].map(
      ({ sha, entry }) => `Commit ${abbreviateSha(sha)} of entry ${entry} is no longer on the branch.`,
    ),
  ];
}
