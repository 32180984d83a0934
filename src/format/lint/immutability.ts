import { findLastNonBlankLine, insertLinesAbove, replaceLines, sliceLines } from '../lines';
import type { Binnacle, LineRange } from '../model';
import { findChangedEntries } from './entry-changes';
import { extendOverSplitSections, getNormalizedText } from './normalized-text';
import type { LintFinding } from './rules';

const immutableKeys = ['task', 'branch', 'worktree', 'base_branch', 'base_sha', 'base_ref', 'plan_path'];

/** Returns true if the frontmatter or the entries section is missing, so that only a backup can repair the file. */
export function isMalformed({ frontmatter, insertionLine }: Binnacle): boolean {
  return !frontmatter || insertionLine === undefined;
}

/**
 * Returns a finding, with a reverting fix, for each immutable field, convention or entry of `before` that `after`
 * changed. `canRepairPlan` returns whether `plan_path` may have its new value.
 */
export function findImmutabilityViolations(
  before: Binnacle,
  after: Binnacle,
  canRepairPlan: () => boolean,
): LintFinding[] {
  if (isMalformed(before)) return [];
  if (isMalformed(after)) {
    const message = 'The file has lost its structure, as when it is emptied or cut off. A whole copy is kept.';
    // The backup lacks any entry that was added after it.
    const needsChoice = after.entries.length > before.entries.length;
    const edits = [{ line: 1, remove: after.lines.length, insert: before.lines }];
    return [
      {
        code: 'damaged',
        line: 1,
        message,
        severity: 'error',
        fix: { title: 'Put the kept copy back', edits, needsChoice },
      },
    ];
  }
  return [
    ...findChangedFields(before, after, canRepairPlan),
    ...findChangedConventions(before, after),
    ...findChangedEntries(before, after),
  ];
}

/** Returns true if `value` is empty or a template `<placeholder>`. */
export function isUnset(value: string | undefined): boolean {
  return !value || /^<[^<>]*>(?:\/<[^<>]*>)*$/.test(value);
}

function findChangedFields(before: Binnacle, after: Binnacle, canRepairPlan: () => boolean): LintFinding[] {
  const end = after.frontmatter?.endLine ?? 1;
  return immutableKeys.flatMap((key): LintFinding | [] => {
    const previous = before.frontmatter?.fields.get(key);
    const current = after.frontmatter?.fields.get(key);
    // A template placeholder or an invalid value may be replaced.
    const wasUnset = isUnset(previous?.value) || (key === 'base_sha' && !before.baseSha);
    if (!previous || wasUnset || previous.value.normalize() === current?.value.normalize()) return [];
    if (key === 'plan_path' && current && canRepairPlan()) return [];
    if (key === 'base_ref' && before.baseSha === after.baseSha && before.baseBranch === after.baseBranch) return [];
    const original = sliceLines(before.lines, previous);
    const edit = current ? replaceLines(current, original) : insertLinesAbove(Math.min(previous.line, end), original);
    const message = `${key} is frozen once a run is open, and was ${current ? 'changed' : 'deleted'}. It was "${previous.value}".`;
    const fix = { title: `Put ${key} back`, edits: [edit] };
    return { code: 'frozen-field-changed', subject: key, line: current?.line ?? 1, message, severity: 'error', fix };
  });
}

function findChangedConventions(before: Binnacle, after: Binnacle): LintFinding[] {
  const getConventionsRange = ({ lines, conventions }: Binnacle): LineRange | undefined =>
    conventions && {
      line: conventions.line,
      endLine: findLastNonBlankLine(lines, conventions.line, conventions.endLine),
    };
  const [previous, current] = [getConventionsRange(before), getConventionsRange(after)];
  // A missing or empty section may be filled in.
  if (
    !previous ||
    previous.line === previous.endLine ||
    (current && getNormalizedText(before, previous) === getNormalizedText(after, current))
  )
    return [];

  const original = sliceLines(before.lines, previous);
  const planLine = after.planRange?.line ?? after.entriesHeadingLine ?? after.lines.length + 1;
  const rules = { line: previous.line + 1, endLine: previous.endLine };
  const renamed = after.headings.find(
    ({ line, endLine }) =>
      line < planLine && getNormalizedText(after, { line: line + 1, endLine }) === getNormalizedText(before, rules),
  );
  const head = current ?? (renamed && getConventionsRange({ ...after, conventions: renamed }));
  const lastLine = head && head.line < planLine ? planLine - 1 : (after.entriesHeadingLine ?? 1) - 1;
  const edit = head
    ? replaceLines(extendOverSplitSections(before, previous, after, head, lastLine), original)
    : insertLinesAbove(planLine, [...original, '']);
  return [
    {
      code: 'conventions-changed',
      line: Math.min(edit.line, after.lines.length),
      message: `The conventions are frozen once a run is open, and were ${head ? 'edited' : 'deleted'}.`,
      severity: 'error',
      fix: { title: 'Put the conventions back', edits: [edit] },
    },
  ];
}
