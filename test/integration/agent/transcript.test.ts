import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claudeTranscript, readContextUsage } from '../../../src/clients/claude-transcript';
import { readConversation } from '../../../src/notes/snapshots/transcript';
import { createAssistantRecord, createUserRecord, toJsonLines } from '../../support/hook-events';
import { TestRepo } from '../../support/repo';

const directory = TestRepo.createDirectory();
const writeTranscript = (text: string | Buffer) => directory.write('transcript.jsonl', text);
const parseRecords = (records: unknown[]) =>
  readConversation(writeTranscript(toJsonLines(records)), claudeTranscript, Infinity);
const createToolResult = (content: string) => createUserRecord([{ type: 'tool_result', content }]);
const createTextBlock = (content: string) => ({ type: 'text', text: content });
const fuzzOptions = { seed: 7, numRuns: 150 };

const ignoredRecords = [
  ...['isMeta', 'isCompactSummary', 'isSidechain'].map((flag) => createUserRecord('Not typed.', { [flag]: true })),
  ...['<command-name>', '<local-command-stdout>', '<bash-input>', '<task-notification>', '[Request interrupted'].map(
    (start) => createUserRecord(`${start} x`),
  ),
  createToolResult('Output.'),
  { ...createAssistantRecord('From a subagent.', 'side', { input_tokens: 9 }), isSidechain: true },
];

test('returns the last four user prompts, including queued ones', () => {
  const queued = { type: 'attachment', attachment: { type: 'queued_command', prompt: 'five' } };
  const blocks = createUserRecord([
    createTextBlock('<system-reminder>x'),
    createTextBlock('<ide_opened_file>x'),
    { type: 'image' },
    createTextBlock('four'),
  ]);
  expect(
    parseRecords([
      createUserRecord('one'),
      createUserRecord('two'),
      createUserRecord('three'),
      blocks,
      queued,
      ...ignoredRecords,
    ]),
  ).toEqual({
    prompts: ['two', 'three', 'four', 'five'],
    reply: undefined,
  });
});

test('joins the blocks of the last reply that has text', () => {
  const toolUse = { type: 'assistant', message: { id: 'c', content: [{ type: 'tool_use' }] } };
  const records = [
    createAssistantRecord('Old.', 'a'),
    createAssistantRecord('First.', 'b'),
    createAssistantRecord('Second.', 'b'),
    toolUse,
    ...ignoredRecords,
  ];
  expect(parseRecords(records).reply).toBe('First.\nSecond.');
});

test('parses a transcript with a 10 MB record, CRLF and a truncated last line', () => {
  const long = 'é😀'.repeat(300_000);
  const records = [
    createUserRecord(long),
    createAssistantRecord('Yes.', 'a', { input_tokens: 5 }),
    createToolResult('x'.repeat(10_000_000)),
  ];
  const file = writeTranscript(`${toJsonLines(records).replaceAll('\n', '\r\n')}{"type":"user","mess`);
  expect(readConversation(file, claudeTranscript, Infinity)).toEqual({ prompts: [long], reply: 'Yes.' });
  expect(readContextUsage(file)?.used).toBe(5);
});

test('reads context usage from the last main-thread reply that has usage', () => {
  const usage = { input_tokens: 1, cache_creation_input_tokens: 20, cache_read_input_tokens: 300, output_tokens: 7 };
  const records = [
    createAssistantRecord('a', 'a', { input_tokens: 999 }),
    createAssistantRecord('b', 'b', usage),
    createAssistantRecord('Error', 'c'),
    ...ignoredRecords,
  ];
  expect(readContextUsage(writeTranscript(toJsonLines(records)))?.used).toBe(321);
});

test('returns nothing for an empty file, a missing file, a directory or an expired deadline', () => {
  for (const file of [writeTranscript(''), `${directory.path}/absent`, directory.path]) {
    expect(readConversation(file, claudeTranscript, Infinity)).toEqual({ prompts: [], reply: undefined });
    expect(readContextUsage(file)).toBeUndefined();
  }
  expect(
    readConversation(writeTranscript(toJsonLines([createUserRecord('one')])), claudeTranscript, 0).prompts,
  ).toEqual([]);
});

test('fuzz: prompts are returned intact for any chunk boundaries', () => {
  const turn = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(70_000), fc.subarray(ignoredRecords));
  const property = fc.property(fc.array(turn, { maxLength: 7 }), (turns) => {
    const records = turns.flatMap(([content, size, rest]) => [
      createUserRecord(`p${content}`),
      createToolResult('x'.repeat(size)),
      ...rest,
    ]);
    expect(parseRecords(records).prompts).toEqual(turns.slice(-4).map(([content]) => `p${content}`));
  });
  fc.assert(property, fuzzOptions);
});

test('fuzz: arbitrary field values and bytes yield only strings and positive usage', () => {
  const anyJson = fc.jsonValue({ maxDepth: 2 });
  const recordOrAnyJson = (shape: Record<string, fc.Arbitrary<unknown>>) => fc.oneof(anyJson, fc.record(shape));
  const content = fc.oneof(anyJson, fc.array(recordOrAnyJson({ type: fc.constant('text'), text: anyJson })));
  const record = recordOrAnyJson({
    type: fc.constantFrom('user', 'assistant', 'attachment'),
    message: recordOrAnyJson({ id: anyJson, content, usage: recordOrAnyJson({ input_tokens: anyJson }) }),
    attachment: recordOrAnyJson({ type: fc.constant('queued_command'), prompt: content }),
  });
  const property = fc.property(fc.array(record), fc.uint8Array(), (records, bytes) => {
    const file = writeTranscript(Buffer.concat([Buffer.from(toJsonLines(records)), bytes]));
    const { prompts, reply = '' } = readConversation(file, claudeTranscript, Infinity);
    for (const each of [...prompts, reply]) expect(each).toBeTypeOf('string');
    expect(readContextUsage(file)?.used ?? 1).toBeGreaterThan(0);
  });
  fc.assert(property, fuzzOptions);
});
