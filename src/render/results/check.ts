import { formatCount } from '../../common/strings';
import { resolveActiveTarget } from '../../runs/load/find';
import { loadRun } from '../../runs/load/load-run';
import { isFixable, type RunFinding } from '../../runs/model/run';
import type { Scope } from '../../runs/scope';
import { acceptChanges } from '../../workflow/accept';
import { fixRun, type FixResult } from '../../workflow/fix';
import type { Output } from './output';

export async function executeCheck(
  scope: Scope,
  options: { fix?: boolean | undefined; accept?: boolean | undefined },
): Promise<Output> {
  const target = resolveActiveTarget(scope);
  const accepted = options.accept ? await acceptChanges(target) : [];
  const { run, fixed, replaced }: FixResult = options.fix
    ? await fixRun(target)
    : { run: await loadRun(target, { required: true }), fixed: [] };
  const problems = run.findings();
  const missingCount = run.git.missing.length;
  const fixableCount = problems.filter(isFixable).length;
  const formatText = (): string =>
    [
      ...accepted.map((message) => `Accepted: ${message}`),
      ...fixed.map(({ message, fix }) => `Fixed: ${message}${fix ? ` (${fix.title})` : ''}`),
      ...(replaced ? [`The text that was replaced is kept at ${replaced}`] : []),
      ...problems.map(
        ({ line, message, severity }) => `${run.file}:${line}: ${severity === 'warning' ? 'warning: ' : ''}${message}`,
      ),
      ...(problems.length === 0 ? [missingCount > 0 ? 'No problems in the file.' : 'No problems.'] : []),
      ...(missingCount > 0
        ? [
            `The branch no longer has ${formatCount(missingCount, 'logged commit')}, which \`binnacle status\` names. If that was on purpose, run \`binnacle check --accept\`.`,
          ]
        : []),
      ...(fixableCount > 0 ? [`\`binnacle check --fix\` mends ${formatCount(fixableCount, 'problem')}.`] : []),
    ].join('\n');
  const serializeFinding = (finding: RunFinding): object => {
    const { code, line, message, severity } = finding;
    return { code, line, message, severity, fixable: isFixable(finding) };
  };
  return {
    text: formatText,
    json: () => ({
      file: run.file,
      problems: problems.map(serializeFinding),
      fixed: fixed.map(serializeFinding),
      accepted,
    }),
    failed: problems.some(({ severity }) => severity === 'error'),
  };
}
