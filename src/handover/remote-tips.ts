import { ignoreExpectedErrors } from '../common/errors';
import { filterExistingIds } from '../git/objects/raw-objects';
import { fetchObjects, listRemoteRefs, listRemoteUrls } from '../git/remote';

/** What one push URL of a remote has. Tracking refs are not used: they may be stale, or belong to another URL. */
export interface Destination {
  /** The object ids of its refs that also exist in this repository. */
  tips: string[];
  /** The ids of those of `branchRefs` that it has. */
  branchTips: string[];
}

export interface DestinationQuery {
  remote: string;
  /** The refs at the remote's fetch URL. */
  fetchUrlRefs: ReadonlyMap<string, string>;
  /** The refs that share most history with the pushed branch. */
  branchRefs: readonly string[];
  signal: AbortSignal | undefined;
}

/**
 * Returns a destination for each push URL of `remote`. A tip of `branchRefs` that this repository lacks is fetched,
 * because otherwise git would send the shared history again, and all of it would have to be scanned.
 */
export async function listDestinations(
  root: string,
  { remote, fetchUrlRefs, branchRefs, signal }: DestinationQuery,
): Promise<Destination[]> {
  const { fetchUrl, pushUrls } = await listRemoteUrls(root, remote);
  const destinations: Destination[] = [];
  for (const url of pushUrls) {
    // A failure of either query only widens the scan.
    const refs =
      url === fetchUrl ? fetchUrlRefs : await ignoreExpectedErrors(() => listRemoteRefs(root, remote, [], signal, url));
    const ids = [...new Set(refs?.values())];
    let tips = await filterExistingIds(root, ids);
    const missingRefs = branchRefs.filter((ref) => refs?.has(ref) && !tips.includes(refs.get(ref) ?? ''));
    if (missingRefs.length > 0) {
      await ignoreExpectedErrors(() =>
        fetchObjects(root, remote, missingRefs, signal, url === fetchUrl ? remote : url),
      );
      tips = await filterExistingIds(root, ids);
    }
    destinations.push({ tips, branchTips: branchRefs.flatMap((ref) => refs?.get(ref) ?? []) });
  }
  return destinations;
}
