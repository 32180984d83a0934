// Accessors for JSON from other programs, in which any field may be missing or have the wrong type.

export function asObject(value: unknown): Record<string, unknown> {
  return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function asObjectArray(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map(asObject) : [];
}

/** Returns the nested value at the keys of `path`. */
export function getNestedValue(value: unknown, ...path: readonly string[]): unknown {
  return path.reduce((inner, key) => asObject(inner)[key], value);
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}
