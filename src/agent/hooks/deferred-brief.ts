import type { HookResponse } from '../../clients/client';
import { findCheckout, type Checkout } from '../../git/checkout';
import { wasCompactedSince } from '../../notes/snapshots/transcript';
import { getFileSize } from '../../platform/fs/files';
import { readSession } from '../../sessions/log';
import type { AgentSession } from '../../sessions/session';
import type { HookEvent } from './event';
import { recordEvent } from './session-tracker';

// Some clients accept no brief at a clear or a compaction. It is deferred to the next prompt or tool result.

export async function deliverDeferredBrief(event: HookEvent): Promise<HookResponse> {
  const checkout = findCheckout(event.cwd);
  const session = checkout && readSession(checkout, event.sessionId);
  const source = checkout && session && (session.lostBriefTo ?? (await detectCompaction(checkout, session, event)));
  return source && (await import('./session-start')).deliverSessionBrief({ ...event, source });
}

/** Scans the transcript from offset `briefedUpTo` for a compaction that no hook reported. */
async function detectCompaction(
  checkout: Checkout,
  session: AgentSession,
  event: HookEvent,
): Promise<'compact' | undefined> {
  const { transcript = '', client } = event;
  const size = client.transcript.compaction ? getFileSize(transcript) : undefined;
  if (size === undefined || size === session.briefedUpTo) return undefined;
  if (wasCompactedSince(transcript, client.transcript, session.briefedUpTo ?? 0)) return 'compact';
  await recordEvent(checkout, session.id, { type: 'transcript-scan', briefedUpTo: size });
  return undefined;
}
