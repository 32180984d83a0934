import { extendObject } from '../../common/lazy';
import { applyBinnacleEdits } from '../edit/write';
import { isBlank } from '../lines';
import type { Binnacle, LineEdit } from '../model';
import { isMalformed } from './immutability';
import type { LintFinding } from './rules';

/** A binnacle file as it is on disk, and as every reader sees it. */
export interface DocumentPair {
  /** The file's own text. Only for checking, guarding, backing up and writing the file. */
  raw: Binnacle;
  /** The canonical document: `raw` with its unaccepted edits reverted. The same object as `raw` if there are none. */
  binnacle: Binnacle;
  /** Converts a line number of `binnacle` to the corresponding line number of `raw`. */
  toRawLine: (line: number) => number;
}

/** Reverts `findImmutabilityViolations`, which are the differences of `raw` from `baseline` that are not allowed. */
export function createDocumentPair(
  raw: Binnacle,
  baseline = raw,
  forbiddenChanges: readonly LintFinding[] = [],
): DocumentPair {
  const reverts = forbiddenChanges
    .flatMap(({ fix }) => fix?.edits ?? [])
    .sort((a, b) => a.line - b.line || a.remove - b.remove);
  if (reverts.length === 0) return { raw, binnacle: raw, toRawLine: (line) => line };

  const reverted = isMalformed(raw) ? baseline : applyBinnacleEdits(raw, reverts);
  // `applyBinnacleEdits` also sets read_until_line, which adds or removes lines if that key was missing or wrapped.
  const cursorLine = reverted.frontmatter?.fields.get('read_until_line')?.line ?? 0;
  const cursorShift = reverts.reduce(
    (shift, { remove, insert }) => shift + remove - insert.length,
    reverted.lines.length - raw.lines.length,
  );
  // An unusable file has no status, which blocks the gate, even if the reverted text is valid.
  const problems = isMalformed(raw) ? [...raw.problems, ...forbiddenChanges] : raw.problems;
  return {
    raw,
    binnacle: raw.status && !isMalformed(raw) ? reverted : extendObject(reverted, { status: undefined, problems }),
    toRawLine: (line) => findLineBeforeEdits(raw.lines, reverts, line > cursorLine ? line - cursorShift : line),
  };
}

/** Returns the line of `lines` that `sortedEdits` moved to `line`, or the nearest one if an edit inserted `line`. */
function findLineBeforeEdits(lines: readonly string[], sortedEdits: readonly LineEdit[], line: number): number {
  let shift = 0;
  for (const { line: start, remove, insert } of sortedEdits) {
    const offset = line - shift - start;
    if (offset < 0) break;
    if (offset < insert.length) {
      const text = offset > 0 && !isBlank(insert[offset]) ? insert[offset] : undefined;
      const index = lines.slice(start - 1, start - 1 + remove).findIndex((each) => each === text);
      return start + (index === -1 ? Math.min(offset, Math.max(remove - 1, 0)) : index);
    }
    shift += insert.length - remove;
  }
  return line - shift;
}

/** Applies `edits`, whose line numbers are the canonical document's, to the raw one. Its unaccepted edits stay. */
export function applyEditsToRawDocument({ raw, toRawLine }: DocumentPair, edits: readonly LineEdit[]): Binnacle {
  return applyBinnacleEdits(
    raw,
    edits.map(({ line, remove, insert }) => ({
      line: toRawLine(line),
      remove: toRawLine(line + remove) - toRawLine(line),
      insert,
    })),
  );
}
