import { truncateText } from '../../common/strings';
import { findShaPositions } from '../../format/parse/references';
import type { LoadedRun } from '../../runs/load/loaded-run';
import { resolveLoggedCommit } from '../../runs/reconcile/result';

export interface CommitNameResolver {
  /** Returns the subject that a commit had when it was logged, also after it was rewritten or dropped. */
  getSubject: (name: string) => string | undefined;
  /** Replaces each logged commit id in `text` with its current id, or with its subject if it has none. */
  updateCommitRefs: (text: string) => string;
}

export function createCommitNameResolver({ git, reading: snapshot }: LoadedRun): CommitNameResolver {
  const fingerprints = snapshot.stored?.prints();
  const getSubject = (name: string): string | undefined => {
    const commit = resolveLoggedCommit(git, name);
    return commit?.sha.startsWith(name) ? commit.subject : (fingerprints?.find(name) ?? commit)?.subject;
  };
  const updateCommitRefs = (text: string): string =>
    findShaPositions(text).reduceRight((result, { sha, start, end }) => {
      const subject = getSubject(sha);
      const currentRef = resolveLoggedCommit(git, sha)?.short ?? (subject && `“${truncateText(subject, 60)}”`);
      return currentRef ? result.slice(0, start) + currentRef + result.slice(end) : result;
    }, text);
  return { getSubject, updateCommitRefs };
}
