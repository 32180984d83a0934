import { basename, join } from 'node:path';
import * as v from 'valibot';
import { findRepo } from '../../git/checkout';
import { binnaclePath, findLocation, getBinnacleLocation, type RunTarget } from '../../runs/location';
import type { DraftedAction } from '../../runs/model/draft-preconditions';
import { findRunWorktree } from '../../runs/store/inactive-runs';
import { toRowText } from '../ui/safe-text';

// The stored target of a draft. Legacy drafts have no `basis`, `run` or `project`.

const locationFields = {
  folder: v.string(),
  /** The repository directory, which still exists after the worktree is removed. */
  project: v.optional(v.string()),
};
const runFields = {
  ...locationFields,
  run: v.optional(v.object({ id: v.optional(v.string()), name: v.string() })),
  basis: v.optional(v.array(v.string())),
};

/** `source` is a checksum of the plan's path and tasks, so that a changed plan gets a separate draft. */
export const draftTargetSchema = v.variant('kind', [
  v.object({ kind: v.literal('open'), ...locationFields, task: v.string(), source: v.optional(v.string()) }),
  v.object({ kind: v.literal('close'), ...runFields, session: v.string() }),
  v.object({ kind: v.picklist(['replan', 'reopen']), ...runFields }),
  v.object({
    kind: v.literal('ticket'),
    ...locationFields,
    key: v.optional(v.string()),
    basis: v.optional(v.object({ branch: v.string(), ticket: v.string(), state: v.string() })),
  }),
]);

export type DraftTarget = v.InferOutput<typeof draftTargetSchema>;
export type RunDraftTarget = Extract<DraftTarget, { kind: DraftedAction }>;
export type TicketDraftTarget = Extract<DraftTarget, { kind: 'ticket' }>;

export function isRunDraftTarget(draftTarget: DraftTarget): draftTarget is RunDraftTarget {
  return draftTarget.kind !== 'open' && draftTarget.kind !== 'ticket';
}

/** Resolves the draft's run by id to its current worktree, falling back to the stored `folder`. */
export function resolveDraftRunTarget({ folder: directory, project, run }: RunDraftTarget): RunTarget {
  const repo = project === undefined ? undefined : findRepo(project);
  const currentWorktree = repo && run?.id !== undefined ? findRunWorktree(repo, run.id) : undefined;
  return {
    ...(currentWorktree ? getBinnacleLocation(currentWorktree) : findLocation(join(directory, binnaclePath))),
    id: run?.id,
  };
}

/** Returns the display name of the draft's run or branch. */
export function getDraftSubject(draftTarget: DraftTarget): string {
  if (draftTarget.kind === 'open') return toRowText(draftTarget.task, 40);
  return (
    (draftTarget.kind === 'ticket' ? draftTarget.basis?.branch : draftTarget.run?.name) || basename(draftTarget.folder)
  );
}

/** Returns the title for the draft's tab and tree row. */
export function getDraftTitle(draftTarget: DraftTarget): string {
  if (draftTarget.kind === 'close') return `Session ${draftTarget.session}`;
  if (draftTarget.kind === 'ticket') return draftTarget.key ? `State for ${draftTarget.key}` : 'Checkpoint';
  return { open: 'New run', replan: 'Replan', reopen: 'Findings' }[draftTarget.kind];
}

/** Describes the operation that submitting the draft performs. */
export function describeDraftAction(draftTarget: DraftTarget): string {
  const subject = getDraftSubject(draftTarget);
  if (draftTarget.kind === 'close') return `Close Session ${draftTarget.session} of “${subject}”`;
  if (draftTarget.kind === 'ticket')
    return `Test, Commit and ${draftTarget.key ? `Move to ${draftTarget.key}` : 'Save State'} on ${subject}`;
  if (draftTarget.kind === 'open') return `Open Run in ${basename(draftTarget.project ?? draftTarget.folder)}`;
  return `${draftTarget.kind === 'replan' ? 'Replan' : 'Reopen'} “${subject}”`;
}

/** Returns true if `a` and `b` target the same step of the same run or branch, ignoring its expected state. */
export function isSameStep(a: DraftTarget, b: DraftTarget): boolean {
  const getStepIdentity = (draftTarget: DraftTarget): unknown[] => {
    if (draftTarget.kind === 'open') return [draftTarget.folder, draftTarget.task, draftTarget.source];
    if (draftTarget.kind === 'ticket') return [draftTarget.folder, draftTarget.basis?.branch];
    return draftTarget.run?.id === undefined ? [draftTarget.folder] : [draftTarget.project, draftTarget.run.id];
  };
  return (
    getDraftTitle(a) === getDraftTitle(b) && JSON.stringify(getStepIdentity(a)) === JSON.stringify(getStepIdentity(b))
  );
}
