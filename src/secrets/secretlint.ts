import type { SecretFinding } from './finding';

// Some of the library's rules take quadratic time, so it is given one window at a time.
const windowLength = 32_000;
const overlap = 1000;

// `filter-comments` would let the scanned text disable other rules. The URL rules mask the entire URL, and `privatekey`
// duplicates a local rule that runs in linear time.
const unusedRules = /(?:filter-comments|basicauth|database-connection-string|privatekey)$/;

/** The part of secretlint's rule interface that the preset's rules use. */
interface Rule {
  meta: { id: string };
  create: (
    context: { createTranslator: () => () => string; report: (message: { range: [number, number] }) => void },
    options: object,
  ) => { file?: (source: { content: string; filePath: string; ext: string }) => void | Promise<void> };
}

let rulesPromise: Promise<Rule[]> | undefined;

async function loadRules(): Promise<Rule[]> {
  const { rules } = await import('@secretlint/secretlint-rule-preset-recommend');
  return (rules as unknown as Rule[]).filter(({ meta }) => !unusedRules.test(meta.id));
}

/**
 * The tokens of the providers that secretlint knows. The rules are called directly: `lintSource` of @secretlint/core
 * retains about 100 performance marks per call and searches them in quadratic time, which cannot be disabled.
 */
export async function findSecretlintSecrets(text: string): Promise<SecretFinding[]> {
  const rules = await (rulesPromise ??= loadRules());
  const findings: SecretFinding[] = [];
  for (let from = 0; from < text.length; from += windowLength) {
    const content = text.slice(from, from + windowLength + overlap);
    const report = ({ range }: { range: [number, number] }): void => {
      // Some rules report a range that stops inside the secret.
      const rest = content.slice(range[1], range[1] + overlap).search(/[^\w+/=-]|$/);
      findings.push({ start: from + range[0], end: from + range[1] + rest, evidence: 'shape' });
    };
    const context = { createTranslator: () => () => '', report };
    for (const rule of rules) await rule.create(context, {}).file?.({ content, filePath: 'prompt.txt', ext: '.txt' });
  }
  return findings;
}
