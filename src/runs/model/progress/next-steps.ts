import { getItemTexts } from '../../../format/parse/sections';
import { getOpenSubtasks, isDone } from '../../../format/progress';
import type { Commit } from '../../../git/history/commits';
import type { Run } from '../run';
import { findLinkedCommits, findRecoveredLinks, findUnloggedLinks } from './commit-links';

const finders = new WeakMap<Run, (code: string) => Commit | undefined>();

/** Returns a function that gives the newest commit of this session that is linked to an open subtask. */
export function getSubtaskCommitFinder(run: Run): (code: string) => Commit | undefined {
  const finder = finders.get(run) ?? createCommitFinder(run);
  finders.set(run, finder);
  return finder;
}

function createCommitFinder(run: Run): (code: string) => Commit | undefined {
  const links = [...findRecoveredLinks(run), ...findUnloggedLinks(run)];
  return (code) =>
    links.length === 0 || isDone(run.binnacle, code) ? undefined : findLinkedCommits(links, code).at(-1);
}

/** Returns true if a commit made after the newest entry is linked to an open subtask of the session. */
export function hasUnloggedSubtaskCommit(run: Run): boolean {
  const links = findUnloggedLinks(run);
  return (
    links.length > 0 && getOpenSubtasks(run.binnacle).some(({ code }) => findLinkedCommits(links, code).length > 0)
  );
}

/**
 * Returns the newest entry's next steps. If it has none, or a later commit or replan has outdated them, returns the
 * first open subtask without a commit.
 */
export function getNextSteps(run: Run): string[] {
  const { binnacle, pending } = run;
  const hasNewLinkedCommit = hasUnloggedSubtaskCommit(run);
  const isOutdated = hasNewLinkedCommit || pending.some((each) => each.kind === 'replan' && each.outdatesNext);
  const logged = isOutdated ? [] : getItemTexts(run.binnacle.entries[0]?.sections.next ?? []);
  if (logged.length > 0) return logged;
  const findCommit = getSubtaskCommitFinder(run);
  const first = getOpenSubtasks(binnacle).find(({ code }) => !findCommit(code));
  if (first) return [`${first.code}: ${first.text}`];
  return hasNewLinkedCommit
    ? ['Every open subtask has a commit. Check that each is finished, then close the session.']
    : [];
}
