import { join } from 'node:path';
import { readTextLossy } from '../platform/fs/files';

/**
 * Returns the values of `key` in every `[section "name"]` of the repository's config file, by name. Parses only the
 * syntax that git itself writes, for callers that cannot afford to spawn git.
 */
export function readConfigBySubsection(
  repo: { commonDir: string },
  section: string,
  key: string,
): Map<string, string[]> {
  const values = new Map<string, string[]>();
  let name: string | undefined;
  for (const line of (readTextLossy(join(repo.commonDir, 'config')) ?? '').split('\n')) {
    if (line.startsWith('['))
      name = line.startsWith(`[${section} "`) ? /"(.*)"\]/.exec(line)?.[1]?.replace(/\\(.)/g, '$1') : undefined;
    else if (name !== undefined && line.trimStart().startsWith(`${key} = `))
      values.set(name, [...(values.get(name) ?? []), line.slice(line.indexOf('=') + 1).trim()]);
  }
  return values;
}
