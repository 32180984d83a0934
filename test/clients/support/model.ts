import type { ClientProcess } from './client-process';
import { toMockReply, type MockReply, type ScriptedReply } from './replies';

/** A function step can wait or modify the repo before it returns a reply. */
export type Step = ScriptedReply | Pick<MockReply, 'failure'> | (() => Step | Promise<Step>);

function collectStrings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}

/** Mock model for any client. Each request with `tools` gets the next of `steps`, or "Done." if none remains. */
export class ScriptedModel {
  /** The text of each request that has `tools`, without the tool definitions. */
  readonly requests: string[] = [];

  constructor(
    process: ClientProcess,
    public steps: Step[] = [],
  ) {
    process.onRequest = async ({ tools, ...body }) => {
      // A request without `tools` is internal to the client, for a title or a summary.
      if (!tools?.length) return toMockReply('<state_snapshot>So far.</state_snapshot>');
      this.requests.push(collectStrings(body).join('\n'));
      let step = this.steps.shift() ?? 'Done.';
      while (typeof step === 'function') step = await step();
      return typeof step === 'object' && 'failure' in step
        ? { ...toMockReply(''), ...step }
        : toMockReply(step as ScriptedReply);
    };
  }

  get last() {
    return this.requests.at(-1) ?? '';
  }
}
