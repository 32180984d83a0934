// Computes the expected reconcile result from the branch's "work N" lines alone. It shares no code with the product.
import type { GitFindings } from '../../../../src/runs/reconcile/result';
import type { RandomWalkRepo } from './repo';

interface ObservedCommit {
  sha: string;
  subject: string;
  /** As "+work 7" or "-work 7". */
  lines: string[];
}

const invertSign = (line: string) => (line.startsWith('+') ? '-' : '+') + line.slice(1);

export class ReconcileOracle {
  private readonly logged: ObservedCommit[] = [];
  /** Run commits that look like base commits if they landed, because the reflog expired before the next check. */
  private readonly indistinguishableShas = new Set<string>();
  private readonly checkedShas = new Set<string>();

  constructor(private readonly repo: RandomWalkRepo) {}

  private listCommits(range = `${this.repo.baseSha}..HEAD`): ObservedCommit[] {
    const log = this.repo.run.git(
      'log',
      '--no-merges',
      '--no-renames',
      '--format=%x00%H %s',
      '--patch',
      '--unified=0',
      range,
    );
    return log
      .split('\0')
      .slice(1)
      .map((record) => ({
        sha: record.slice(0, 40),
        subject: record.slice(41).split('\n')[0],
        lines: record.match(/^[+-]work .*/gm) ?? [],
      }));
  }

  /** Call before the reflog is expired. */
  recordUncheckedCommits() {
    for (const { sha } of this.listCommits()) if (!this.checkedShas.has(sha)) this.indistinguishableShas.add(sha);
  }

  log(shas: readonly string[]) {
    this.logged.push(...this.listCommits().filter(({ sha }) => shas.includes(sha)));
  }

  /** Returns the false negatives and false positives in `git`. */
  findMismatches(git: GitFindings) {
    const mismatches: string[] = [];
    const commits = this.listCommits();
    const unlanded = new Set(this.listCommits('main..HEAD').map(({ sha }) => sha));
    const containsSha = (list: readonly { sha: string }[], sha: string) => list.some((each) => each.sha === sha);
    const countCommitsWithLine = (candidates: readonly ObservedCommit[], line: string) =>
      candidates.filter(({ lines }) => lines.includes(line)).length;
    if (git.state !== 'ok') mismatches.push(`false alarm: ${git.state}, ${git.reason}`);

    for (const { sha, subject, lines } of commits) {
      const isBaseCommit = /^(Base|Landed|Slots)/.test(subject);
      const unloggedLines = lines.filter((line) => countCommitsWithLine(this.logged, line) === 0);
      // A line that was added, reverted and added again may be logged one of the times.
      const isRepeated = lines.some(
        (line) =>
          countCommitsWithLine(commits, line) > 1 ||
          (countCommitsWithLine(this.logged, invertSign(line)) + countCommitsWithLine(commits, invertSign(line)) > 0 &&
            countCommitsWithLine(this.logged, line) > 0 &&
            subject.startsWith('Re')),
      );
      const isFlagged = containsSha(git.unlogged, sha) || containsSha(git.extended, sha);
      const isReported = isFlagged || git.rewritten.some(({ to, changed }) => changed && to === sha);
      const isDistinguishable = unlanded.has(sha) || this.checkedShas.has(sha) || !this.indistinguishableShas.has(sha);
      if (isBaseCommit ? containsSha(git.unlogged, sha) : unloggedLines.length === 0 && !isRepeated && isFlagged)
        mismatches.push(`false alarm: ${sha} ${subject} is logged`);
      if (
        !isBaseCommit &&
        isDistinguishable &&
        unloggedLines.length > 0 &&
        !isReported &&
        !this.isLandedSideCommit(sha, unlanded)
      )
        mismatches.push(`miss: ${sha} ${subject} has unlogged work`);
      if (isDistinguishable) this.checkedShas.add(sha);
    }

    const branchLines = commits.flatMap(({ lines }) => lines);
    const hasEditedVersion = (line: string) => branchLines.some((other) => other.startsWith(`${line}.`));
    for (const { sha, subject, lines } of this.logged) {
      const significantLines = lines.some((line) => line.startsWith('+'))
        ? lines.filter((line) => line.startsWith('+'))
        : lines;
      const absent = significantLines.filter((line) => !branchLines.includes(line));
      // A line that a logged commit reverted, or that an edit replaced, does not appear in a squash.
      const lostLines = absent.filter(
        (line) => countCommitsWithLine(this.logged, invertSign(line)) === 0 && !hasEditedVersion(line),
      );
      const isMissing = containsSha(git.missing, sha);
      const isReported = isMissing || git.rewritten.some(({ from, changed }) => changed && from === sha);
      if (
        absent.length === 0 &&
        isMissing &&
        !significantLines.some(
          (line) =>
            countCommitsWithLine(this.logged, line) > 1 && countCommitsWithLine(this.logged, invertSign(line)) > 0,
        )
      )
        mismatches.push(`false alarm: ${sha} ${subject} is there`);
      if (lostLines.length > 0 && !(lostLines.length === significantLines.length ? isMissing : isReported))
        mismatches.push(`miss: ${sha} ${subject} lost ${lostLines}`);
    }
    return mismatches;
  }

  /** A side-branch commit counts as a base commit after it is merged into the base. */
  private isLandedSideCommit(sha: string, unlanded: ReadonlySet<string>) {
    return !unlanded.has(sha) && this.repo.sideCommits.has(sha);
  }
}
