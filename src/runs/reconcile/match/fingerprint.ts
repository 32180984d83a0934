import type { Commit } from '../../../git/history/commits';
import type { Patch } from '../../../git/history/patches';

/** The data that identifies a commit after git has pruned its object. */
export interface CommitFingerprint extends Pick<Commit, 'sha' | 'subject' | 'author' | 'authoredAt'> {
  /** Undefined if git could not produce it. */
  patch?: Patch | undefined;
  /** The change sum, which format 1 stored instead of the patch. */
  sum?: number | undefined;
}

/** The stored fingerprints. A long run has thousands, so each is parsed on demand. */
export interface FingerprintStore {
  /** Finds a fingerprint by a SHA or a SHA prefix. */
  find: (name: string) => CommitFingerprint | undefined;
  hasPatch: (name: string) => boolean;
  /** Returns the fingerprints that add or remove a line with `hash`. */
  withLine: (hash: string) => CommitFingerprint[];
  /** Returns the fingerprints that change any of `paths`. */
  withPaths: (paths: readonly string[]) => CommitFingerprint[];
}

/** How a logged commit was rewritten. A commit that is still on the branch unchanged has no record. */
export interface RewriteRecord {
  /** The SHAs of its successors: the commits that now contain its work. */
  became?: string[] | undefined;
  /** True if the successors' combined change differs from that of all their sources. */
  changed?: boolean | undefined;
  /** The successors that also contain unlogged work. */
  extended?: string[] | undefined;
  /** The fraction of its lines that the successors contain. */
  held?: number | undefined;
  /** Successors that were later logged too, so that its work is logged twice. */
  loggedAgainAs?: string[] | undefined;
  /** True if the user has accepted that the commit is missing. */
  dropped?: boolean | undefined;
  /** With `dropped`: it was untraced, so its work may be on the branch under another id. */
  untraced?: boolean | undefined;
  /** For a range: the commits between its ends. */
  members?: string[] | undefined;
}

/** Keyed by the logged name. */
export type RewriteMap = Map<string, RewriteRecord>;

export function getCommitIdentity({ author, authoredAt, subject }: Omit<CommitFingerprint, 'sha'>): string {
  return `${author} ${authoredAt} ${subject}`;
}

export function createFingerprint(
  { sha, subject, author, authoredAt }: Commit,
  patch: Patch | undefined,
): CommitFingerprint {
  return { sha, subject, author, authoredAt, patch };
}
