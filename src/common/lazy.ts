/** Returns a function that calls `compute` on first use and caches the result. */
export function createLazyValue<T>(compute: () => T): () => T {
  let cached: { value: T } | undefined;
  return () => (cached ??= { value: compute() }).value;
}

/** Like `{ ...base, ...overrides }`, but copies the getters of `base` without calling them. */
export function extendObject<Base extends object, Overrides extends object>(
  base: Base,
  overrides: Overrides,
): Omit<Base, keyof Overrides> & Overrides {
  const properties = { ...Object.getOwnPropertyDescriptors(base), ...Object.getOwnPropertyDescriptors(overrides) };
  return Object.defineProperties({}, properties) as Omit<Base, keyof Overrides> & Overrides;
}
