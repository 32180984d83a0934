import type { DoneItem, Entry } from '../../format/model';
import { extractCommitRanges, extractShas } from '../../format/parse/references';
import { getCommitReferenceItems } from '../../format/progress';
import type { Checkout } from '../../git/checkout';
import type { Commit } from '../../git/history/commits';
import type { ReflogEntry } from '../../git/history/reflog';
import { computeChecksum } from '../../platform/fs/checksum';

/** A token in an entry that may be a commit id, or a range `first..last`. */
export interface LoggedRef {
  name: string;
  /** The entry's id. */
  entry: string;
  /** True if a Done line claims it as its work, and does not merely mention it. */
  claimed: boolean;
}

/** The logged names, with their checksum as a cache key. */
export interface LoggedRefList {
  logged: LoggedRef[];
  loggedKey: string;
}

export function createLoggedRefList(logged: LoggedRef[]): LoggedRefList {
  return {
    logged,
    loggedKey: computeChecksum(
      logged.map(({ name, entry, claimed }) => `${name}${claimed ? '!' : '?'}${entry}`).join(),
    ),
  };
}

export interface Mention {
  name: string;
  entry: Entry;
  /** The Done line that contains it. */
  done: DoneItem | undefined;
}

/** The git history that the log is compared with. */
export interface History {
  checkout: Checkout;
  head: string;
  baseSha: string;
  baseTips: readonly string[];
  /** The run's commits, newest first. */
  commits: readonly Commit[];
  /** This worktree's reflog while it was on the run's branch, newest first. */
  moves: readonly ReflogEntry[];
  entries: readonly Entry[];
  /** When the binnacle was last saved, in milliseconds. */
  savedAt: number;
}

/** Returns every token in the Done and References sections that may be a commit id, oldest first. */
export function findCommitMentions(entries: readonly Entry[]): Mention[] {
  const mentions: Mention[] = [];
  for (const entry of entries.toReversed()) {
    const { sections } = entry;
    for (const done of sections.done)
      for (const name of [...extractShas(done.text), ...extractCommitRanges(done.text)])
        mentions.push({ name, entry, done });
    for (const { text } of getCommitReferenceItems(sections))
      for (const name of extractShas(text)) mentions.push({ name, entry, done: undefined });
  }
  return mentions;
}

/** Returns `previous` plus the names that `entries` log, without duplicates. */
export function collectLoggedRefs(entries: readonly Entry[], previous: readonly LoggedRef[] = []): LoggedRef[] {
  const byName = new Map(previous.map((logged) => [logged.name, logged]));
  for (const { name, entry, done } of findCommitMentions(entries)) {
    const claimed = done?.claims.includes(name) ?? false;
    const existing = byName.get(name);
    if (!existing || (claimed && !existing.claimed)) byName.set(name, { name, entry: entry.id, claimed });
  }
  return [...byName.values()];
}

/** Returns a function that finds one of `commits` by a SHA prefix of seven or more digits. */
export function createShaPrefixFinder<T extends Pick<Commit, 'sha'>>(
  commits: readonly T[],
): (name: string) => T | undefined {
  const byPrefix = new Map<string, T[]>();
  for (const commit of commits) {
    if (!byPrefix.get(commit.sha.slice(0, 7))?.push(commit)) byPrefix.set(commit.sha.slice(0, 7), [commit]);
  }
  return (name) => byPrefix.get(name.slice(0, 7))?.find(({ sha }) => sha.startsWith(name));
}

export function isMerge({ parents }: Commit): boolean {
  return parents.length > 1;
}
