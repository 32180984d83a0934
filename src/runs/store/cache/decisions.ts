import type { Binnacle } from '../../../format/model';
import { computeChecksum } from '../../../platform/fs/checksum';
import { collectLoggedDecisions, getRunDecisions, type DecisionMap } from '../../model/decisions';
import type { Run } from '../../model/run';
import { findRunDirectory } from '../layout';
import { readCache, writeCache } from './cache';

/** Returns the run's decisions. Parses only the entries added since the cache was written. */
export async function loadDecisions(
  run: Pick<Run, 'binnacle' | 'pending' | 'checkout' | 'id'>,
  { keep: shouldWriteCache = true } = {},
): Promise<DecisionMap> {
  const { binnacle, pending } = run;
  const directory = findRunDirectory(run);
  const totalEntryCount = binnacle.entries.length;
  if (!directory) return getRunDecisions({ binnacle, pending });

  const cached = readCache(directory, 'decisions');
  const validCache =
    cached && cached.entries <= totalEntryCount && cached.checksum === checksumOldestEntries(binnacle, cached.entries)
      ? cached
      : undefined;
  const decisionMap = collectLoggedDecisions(binnacle, validCache);
  if (shouldWriteCache && validCache?.entries !== totalEntryCount)
    await writeCache(directory, 'decisions', {
      entries: totalEntryCount,
      checksum: checksumOldestEntries(binnacle, totalEntryCount),
      decisions: [...decisionMap.values()],
    });
  return getRunDecisions({ binnacle, pending }, decisionMap);
}

function checksumOldestEntries({ entries, text }: Binnacle, entryCount: number): string {
  let start = 0;
  for (let line = 1; line < (entries.at(-entryCount)?.line ?? 0); line++) start = text.indexOf('\n', start) + 1;
  return computeChecksum(text.slice(start));
}
