import { formatTruncatedList } from '../common/strings';

export interface KeptPath {
  /** Relative to `keptIn`. A directory's path ends in a slash. */
  path: string;
  bytes: number;
}

/** The files of a removed worktree that were not deleted. */
export interface KeptFiles {
  /** The directory that holds them. Absent if there are none. */
  keptIn?: string | undefined;
  /** Largest first. */
  kept: KeptPath[];
  keptBytes: number;
}

/** Returns a sentence with a leading space, or an empty string if no file was kept. */
export function describeKeptFiles(files: KeptFiles | undefined): string {
  if (!files?.keptIn) return '';
  const paths = formatTruncatedList(files.kept.map(({ path }) => path));
  return ` Moved ${paths} (${formatByteCount(files.keptBytes)}) from the worktree to ${files.keptIn}`;
}

function formatByteCount(byteCount: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const exponent = Math.max(
    units.findLastIndex((_, index) => byteCount >= 1000 ** index),
    0,
  );
  return `${Number((byteCount / 1000 ** exponent).toFixed(1))} ${units[exponent] ?? ''}`;
}
