import type { Locator } from 'playwright-core';
import { expect } from 'vitest';

export const pollText = (locator: Locator) =>
  expect.poll(async () => (await locator.allTextContents()).join('\n'), { timeout: 30_000 });
