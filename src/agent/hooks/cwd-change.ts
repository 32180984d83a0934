import { findCheckout } from '../../git/checkout';
import { readSession } from '../../sessions/log';
import type { HookEvent } from './event';
import { observeSession, recordEvent } from './session-tracker';

export async function handleCwdChange(event: HookEvent): Promise<undefined> {
  const checkout = findCheckout(event.cwd);
  if (!checkout || readSession(checkout, event.sessionId)?.gitDir === checkout.gitDir) return;
  const { observation } = await observeSession(checkout, event);
  await recordEvent(checkout, event.sessionId, { type: 'cwd-change', ...observation });
}
