import type { Binnacle } from '../../format/model';
import type { GitFindings } from '../reconcile/result';
import { getOpenQuestions, type PendingItem } from './pending';
import { findOrphanedCommits, type SessionActivity } from './session-activity';

export type Gate = 'blocked' | 'closed' | 'review' | 'unknown' | 'recover' | 'waiting' | 'repair-plan' | 'continue';

export interface GateFacts {
  binnacle: Binnacle;
  git: GitFindings;
  planMissing: boolean;
  pending: readonly PendingItem[];
  attendance: SessionActivity;
}

export function computeGate(facts: GateFacts): Gate {
  const { status } = facts.binnacle;
  if (!status || facts.git.state === 'busy') return 'blocked';
  if (status === 'done') return 'closed';
  if (status !== 'in-progress') return 'review';
  if (facts.git.isUnanswered) return 'unknown';
  if (findOrphanedCommits(facts).length > 0) return 'recover';
  if (getOpenQuestions(facts).length > 0) return 'waiting';
  return facts.planMissing ? 'repair-plan' : 'continue';
}

/** Returns a sentence that explains why the gate is `blocked`. */
export function describeBlockedCause({ binnacle, git }: GateFacts): string {
  if (binnacle.status) return `Git is busy: ${git.reason ?? ''}. Finish or abort it first.`;
  const rawStatus = binnacle.frontmatter?.fields.get('status')?.value;
  const statusMessage = rawStatus
    ? `The status "${rawStatus.slice(0, 60)}" is unknown.`
    : 'The frontmatter has no status.';
  return binnacle.problems.find(({ code }) => code !== 'duplicate-key')?.message ?? statusMessage;
}
