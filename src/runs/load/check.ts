import { isAbsolute } from 'node:path';
import { checkText, createSetKeyFix, getKeyLineNumber, type LintFinding } from '../../format/lint/rules';
import type { Binnacle } from '../../format/model';
import { toYamlScalar } from '../../format/parse/frontmatter';
import { isLinked } from '../../git/checkout';
import { isFile } from '../../platform/fs/files';
import { expandHome, isSamePath } from '../../platform/fs/paths';
import { binnaclePath, findForbiddenEdits, resolvePlanFile } from '../location';
import type { Run, RunFinding } from '../model/run';
import { isOverwritten } from '../store/identity';

type CheckContext = Pick<Run, 'file' | 'checkout' | 'branch' | 'tracking' | 'binnacle' | 'restorablePlan'>;

/** Runs every rule on `binnacle`, which may be unsaved. `isTextValid` skips `checkText`. */
export function checkBinnacle(run: CheckContext, binnacle: Binnacle, isTextValid = false): RunFinding[] {
  const forbidden = isOverwritten(run.binnacle, binnacle) ? [] : findForbiddenEdits(run, run.binnacle, binnacle);
  if (forbidden.some(({ code }) => code === 'damaged')) return [...binnacle.problems, ...forbidden];

  const actualValues = {
    ...(run.branch && { branch: run.branch }),
    ...(run.checkout && { worktree: run.checkout.root }),
  };
  const otherFindings = [
    ...(isTextValid ? [] : checkText(binnacle, actualValues)),
    ...(binnacle.frontmatter ? [...checkPlan(run, binnacle), ...checkLocation(run, binnacle)] : []),
  ];
  // A `frozen-field-changed` finding suppresses the other findings for that field.
  const isExplained = (finding: LintFinding): boolean =>
    forbidden.some(
      ({ code, line, subject }) =>
        code === 'frozen-field-changed' &&
        (finding.code === 'missing-key' ? finding.subject === subject : line === finding.line),
    );
  return [...forbidden, ...otherFindings.filter((finding) => !isExplained(finding))].sort((a, b) => a.line - b.line);
}

function checkPlan(run: CheckContext, binnacle: Binnacle): RunFinding[] {
  const planFile = resolvePlanFile(run, binnacle);
  if (!planFile) return [];
  const line = getKeyLineNumber(binnacle, 'plan_path');
  const findings: RunFinding[] = [];
  if (!isAbsolute(binnacle.planPath ?? '')) {
    const message = 'plan_path must be an absolute path: agents cannot read one that starts with "~" or is relative.';
    findings.push({
      code: 'plan-not-absolute',
      line,
      message,
      severity: 'error',
      fix: createSetKeyFix(binnacle, 'plan_path', toYamlScalar(planFile)),
    });
  }
  // Clients delete old plans, and a finished run no longer needs its plan.
  if (!isFile(planFile) && binnacle.status !== 'done') {
    const hasBackup = run.restorablePlan === planFile;
    const message = `The plan ${planFile} is missing.${hasBackup ? ' A copy is kept.' : ''}`;
    findings.push({
      code: 'plan-missing',
      line,
      message,
      severity: 'error',
      repair: hasBackup ? 'restore-plan' : undefined,
    });
  }
  return findings;
}

function checkLocation({ checkout, tracking, branch }: CheckContext, binnacle: Binnacle): RunFinding[] {
  if (!checkout) return [];
  const findings: RunFinding[] = [];
  const line = binnacle.frontmatter?.line ?? 1;
  if (tracking === 'tracked') {
    const message = `Git tracks this binnacle, so it may have come with the repo. Untrack it: git rm --cached ${binnaclePath}`;
    findings.push({ code: 'tracked', line, message, severity: 'error' });
  }
  if (tracking === 'untracked') {
    const message = 'Git does not ignore this binnacle, so it could get committed.';
    findings.push({ code: 'not-excluded', line, message, severity: 'error', repair: 'exclude' });
  }
  if (!isLinked(checkout)) {
    const message =
      'This binnacle is in the main working tree, where the next branch would inherit it. A run belongs in its own worktree.';
    findings.push({ code: 'main-working-tree', line, message, severity: 'error' });
  }
  const addMismatchWarning = (key: string, message: string): void => {
    findings.push({ code: `${key}-differs`, line: getKeyLineNumber(binnacle, key), message, severity: 'warning' });
  };
  if (binnacle.worktree && !isSamePath(expandHome(binnacle.worktree), checkout.root)) {
    addMismatchWarning('worktree', `The run was opened in ${binnacle.worktree}, and is now in ${checkout.root}.`);
  }
  if (binnacle.branch && branch && binnacle.branch !== branch) {
    addMismatchWarning('branch', `The run was opened on ${binnacle.branch}, and the worktree is now on ${branch}.`);
  }
  return findings;
}
