const maxConcurrency = 4;

/** Maps `items` in order, at most `maxConcurrency` at a time, because loading a run spawns git processes. */
export async function mapConcurrent<Item, Result>(
  items: readonly Item[],
  mapItem: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  const runWorker = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await mapItem(item);
  };
  await Promise.all(Array.from({ length: maxConcurrency }, runWorker));
  return results;
}
