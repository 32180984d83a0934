import { BinnacleError } from '../common/errors';
import { createKeyIndex } from '../common/index-by';
import { formatTruncatedList, truncateText } from '../common/strings';
import type { Checkout } from '../git/checkout';
import { listDataCommits, type DataCommit } from '../git/objects/data-commits';
import { fetchRefs } from '../git/remote';
import { isSafeFileName } from '../platform/fs/paths';
import { listAndBackUpRuns, type ListedRun } from '../runs/store/list';
import { readHandover } from '../runs/store/records/handover';
import { getMirrorRefPrefix, getRemoteRunName, parseHandoverManifest, runsRefPrefix, type Manifest } from './payload';

/** A run that a remote has. */
export interface RemoteRun {
  /** The argument for `pull`: the sender's run id, or the full ref name if two runs share that id. */
  id: string;
  commit: DataCommit;
  manifest: Manifest | BinnacleError;
  /** The local run that corresponds to it. */
  here: ListedRun | undefined;
}

export async function fetchRemoteRuns(repo: Checkout, remote: string, signal?: AbortSignal): Promise<RemoteRun[]> {
  const [runs] = await Promise.all([
    listAndBackUpRuns(repo),
    fetchRefs(repo.root, remote, runsRefPrefix, getMirrorRefPrefix(remote), signal),
  ]);
  const findLocalRuns = createKeyIndex(runs, ({ stored, binnacle }) => {
    const handover = readHandover(stored);
    return stored && !handover?.sideAt ? [handover?.name ?? getRemoteRunName(binnacle)] : [];
  });
  const remoteRuns = (await listDataCommits(repo.root, getMirrorRefPrefix(remote))).map((commit) => {
    const manifest = parseHandoverManifest(commit);
    const [localRun] = findLocalRuns(commit.name);
    const remoteId = manifest instanceof BinnacleError || !isSafeFileName(manifest.id) ? commit.name : manifest.id;
    return { commit, manifest, here: localRun, id: localRun?.id ?? remoteId };
  });
  const findRunsById = createKeyIndex(remoteRuns, ({ id }) => [id]);
  return remoteRuns.map((remoteRun) =>
    remoteRun.here || findRunsById(remoteRun.id).length === 1 ? remoteRun : { ...remoteRun, id: remoteRun.commit.name },
  );
}

export function findRemoteRun(remoteRuns: readonly RemoteRun[], name: string, remote: string): RemoteRun {
  const matches = [
    remoteRuns.filter(({ id, commit }) => id === name || commit.name === name),
    remoteRuns.filter(({ manifest, commit }) =>
      manifest instanceof BinnacleError
        ? commit.name.startsWith(`${name}-`)
        : manifest.branch === name || manifest.id === name,
    ),
  ];
  const [remoteRun, ...others] = matches.find((candidates) => candidates.length > 0) ?? [];
  const ids = remoteRuns.map(({ id }) => id);
  if (!remoteRun)
    throw new BinnacleError(
      'not-found',
      `${remote} has no run named "${truncateText(name, 100)}". ${ids.length > 0 ? `It has: ${formatTruncatedList(ids)}.` : 'It has none at all.'}`,
    );
  if (others.length > 0)
    throw new BinnacleError(
      'usage',
      `${remote} has several runs that match "${truncateText(name, 100)}". Name one of: ${formatTruncatedList([remoteRun, ...others].map(({ id }) => id))}.`,
    );
  return remoteRun;
}
