/** Returns a function that looks up `items` by any of the keys from `getKeys`. */
export function createKeyIndex<T>(items: Iterable<T>, getKeys: (item: T) => Iterable<string>): (key: string) => T[] {
  const index = new Map<string, T[]>();
  for (const item of items) for (const key of getKeys(item)) if (!index.get(key)?.push(item)) index.set(key, [item]);
  return (key) => index.get(key) ?? [];
}
