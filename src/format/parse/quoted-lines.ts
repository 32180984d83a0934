import { toSingleLine } from '../../common/strings';
import { messagesByLanguage, type DocumentMessages } from '../messages';
import type { TestResult } from '../model';

// The test result and the agent name are block quotes between an entry's header and its first label. A draft cannot
// insert text there.

export function formatEntryTestsLine(
  { outcome, folders }: TestResult,
  { tests, testsIn, testResults }: DocumentMessages,
): string {
  return `> ${tests}: ${testResults[outcome]}${folders ? ` (${testsIn} ${toSingleLine(folders)})` : ''}`;
}

export function readTestsLine(line: string): TestResult | undefined {
  if (!line.startsWith('>')) return undefined;
  const [, label, resultText, folders] = /^>\s*(\w+): ([^(]+?)(?: \(\w+ (.*)\))?\s*$/.exec(line.slice(0, 2000)) ?? [];
  const results = Object.values(messagesByLanguage).find(({ tests }) => tests === label)?.testResults ?? {};
  const outcome = Object.entries(results).find(([, message]) => message === resultText)?.[0] as
    TestResult['outcome'] | undefined;
  return outcome && { outcome, folders };
}

/** Reduces a client-reported name to at most 40 letters, digits, dots, hyphens and spaces. */
export function sanitizeAgentName(rawName: string): string {
  return rawName
    .replace(/[^\p{L}\p{N}.-]+/gu, ' ')
    .slice(0, 40)
    .trim();
}

export function formatEntryAgentLine(agent: string, messages: DocumentMessages): string {
  return `> ${messages.agent}: ${sanitizeAgentName(agent)}`;
}

export function readAgentLine(line: string): string | undefined {
  const [, label, name] = /^>\s*(\w+): (\S.{0,60}?)\s*$/.exec(line.slice(0, 200)) ?? [];
  return Object.values(messagesByLanguage).some(({ agent }) => agent === label) ? name : undefined;
}
