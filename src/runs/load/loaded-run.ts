import type { Run } from '../model/run';
import type { RunParseCache } from '../store/cache/parse-cache';
import type { FileSnapshot } from './read-file';
import type { GitSnapshot } from './read-git';

/** A run with the data that it was loaded from, which a backup or a transaction needs. */
export interface LoadedRun extends Run {
  reading: FileSnapshot;
  gitReading: GitSnapshot;
  /** Parse cache of the canonical document. Undefined if it was not cached and git was not queried. */
  digest: RunParseCache | undefined;
}
