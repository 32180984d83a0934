import { ignoreExpectedErrors } from '../../common/errors';
import type { Checkout } from '../../git/checkout';
import { listSessions } from '../../sessions/log';
import type { AgentSession, ContextUsage } from '../../sessions/session';
import type { HookEvent } from './event';

/** Returns the transcript's context usage. Until `contextSize` is reported, uses another session's window size. */
export async function measureContext(
  checkout: Checkout,
  event: HookEvent,
  { context }: AgentSession,
): Promise<ContextUsage | undefined> {
  const { meter } = event.client;
  const usage = await ignoreExpectedErrors(() => meter?.used(event.transcript ?? ''));
  if (!meter || !usage) return undefined;
  const getWindow = (candidate: ContextUsage | undefined): number | undefined =>
    candidate?.model === usage.model ? candidate?.window : undefined;
  const window =
    event.contextSize ??
    getWindow(context) ??
    listSessions(checkout)
      .map((other) => getWindow(other.context))
      .find(Boolean);
  return { ...usage, size: meter.compactsAt(checkout.root, window), window };
}
