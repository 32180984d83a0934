import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitParts, fitSections, type BriefPart } from '../../src/render/brief/budget';

const text = fc
  .tuple(fc.constantFrom('a', '🙂', 'line\r\n', '\x1b[0m'), fc.nat(3000))
  .map(([unit, repeatCount]) => unit.repeat(repeatCount));

const part: fc.Arbitrary<BriefPart> = fc.record(
  {
    heading: fc.string(),
    body: fc.oneof(
      text,
      fc.array(text, { maxLength: 4 }).map((texts) => (budget: number) => fitSections(texts, budget)),
    ),
    priority: fc.integer({ min: 1, max: 9 }),
    share: fc.nat(5000),
    reserved: fc.nat(300),
  },
  { requiredKeys: ['body', 'priority'] },
);

test('fitParts stays within the limit, keeps the highest-priority part intact, and marks truncation', () => {
  const gate: BriefPart = { body: 'Gate: continue.', priority: 0, reserved: 200 };
  const property = fc.property(fc.array(part), fc.integer({ min: 300, max: 10_000 }), (others, limit) => {
    const untruncated = fitParts([...others, gate], Infinity);
    const fitted = fitParts([...others, gate], limit);
    expect(fitted.length).toBeLessThanOrEqual(limit);
    expect(fitted).toContain(gate.body);
    expect(fitted.includes('\x1b') || /\p{Cs}/u.test(fitted)).toBe(false);
    if (untruncated.length <= limit) expect(fitted).toBe(untruncated);
    else expect(fitted).toMatch(/`binnacle resume --full`.*$/);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('long sections split the budget that short sections do not use', () => {
  const shared = fitSections(['a'.repeat(900), 'short', 'a'.repeat(900)], 408);
  expect(shared.split('\n').map((line) => line.length)).toEqual([200, 5, 200]);
});
