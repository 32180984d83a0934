import { ignoreExpectedErrors } from '../../common/errors';
import type { Binnacle } from '../../format/model';
import { listCheckouts, readCurrentBranch, type Checkout } from '../../git/checkout';
import { readFileSnapshot, type FileSnapshot } from '../load/read-file';
import { getBinnacleLocation, getRootDirectory } from '../location';
import type { PendingItem } from '../model/pending';
import { saveFileBackup } from './backup/save-backup';
import { listInactiveRuns, type InactiveRun } from './inactive-runs';
import { pruneEndedSessions } from './records/agent-sessions';
import type { StoredRun } from './run-record';

export interface ListedRun extends Omit<InactiveRun, 'place' | 'damaged' | 'stored'> {
  place: 'worktree' | InactiveRun['place'];
  stored: StoredRun | undefined;
  /** Set for a run that is in a worktree. */
  reading?: FileSnapshot;
}

export function readPendingItems({ stored, raw }: ListedRun): PendingItem[] {
  return stored?.pending(raw).records ?? [];
}

/** Lists the runs of `repo`, without starting git or writing. `parsed` is a document that is not parsed again. */
export function listRuns(repo: Checkout, parsed?: Binnacle, { archived = true } = {}): Promise<ListedRun[]> {
  return buildRunList(repo, readAllBinnacles(repo, parsed), archived);
}

/** Like `listRuns`, but also updates the backups and upgrades format 1 runs. */
export async function listAndBackUpRuns(repo: Checkout, parsed?: Binnacle): Promise<ListedRun[]> {
  const fileSnapshots = await backUpActiveRuns(repo, parsed);
  const runs = await buildRunList(repo, fileSnapshots);
  const outdated = runs.filter(({ place, stored }) => place !== 'worktree' && stored?.format === 1);
  if (outdated.length === 0) return runs;
  await (await import('./lifecycle')).upgradeInactiveRuns(repo, outdated);
  return buildRunList(repo, fileSnapshots);
}

export async function backUpActiveRuns(repo: Checkout, parsed?: Binnacle): Promise<FileSnapshot[]> {
  const fileSnapshots: FileSnapshot[] = [];
  for (const fileSnapshot of readAllBinnacles(repo, parsed)) fileSnapshots.push(await saveFileBackup(fileSnapshot));
  await ignoreExpectedErrors(() => pruneEndedSessions(repo));
  return fileSnapshots;
}

function readAllBinnacles(repo: Checkout, parsed: Binnacle | undefined): FileSnapshot[] {
  return listCheckouts(repo).flatMap((checkout) => readFileSnapshot(getBinnacleLocation(checkout), [parsed]) ?? []);
}

async function buildRunList(
  repo: Checkout,
  fileSnapshots: readonly FileSnapshot[],
  archived = true,
): Promise<ListedRun[]> {
  const activeRuns: ListedRun[] = [];
  for (const fileSnapshot of fileSnapshots) {
    const { location, raw, binnacle, toRawLine, stored } = fileSnapshot;
    const branch = (location.checkout && (await readCurrentBranch(location.checkout))) ?? binnacle.branch;
    const [file, worktree] = [location.file, getRootDirectory(location)];
    activeRuns.push({
      id: stored?.id ?? branch ?? worktree,
      place: 'worktree',
      file,
      worktree,
      branch,
      raw,
      binnacle,
      toRawLine,
      stored,
      reading: fileSnapshot,
    });
  }
  return [...activeRuns, ...listInactiveRuns(repo, new Set(activeRuns.map(({ stored }) => stored?.id)), archived)];
}
