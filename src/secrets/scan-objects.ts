import { BinnacleError } from '../common/errors';
import { createKeyIndex } from '../common/index-by';
import { createGitError } from '../git/command';
import { streamObjects, type ObjectChange } from '../git/objects/raw-objects';
import { scanStream, type Detector, type Match } from './scan-stream';

export interface ScanTarget {
  /** The id of a blob or a commit. */
  objectName: string;
  /** Selects the detector's rules. Targets with the same `path` are versions of one file. */
  path: string;
  /** Converts the object's bytes to the text to scan. */
  decode?: ((chunks: AsyncIterable<Buffer>) => AsyncIterable<Buffer>) | undefined;
}

export interface ScanOptions<Target> {
  detect: Detector;
  /** Returns the names of the objects whose matches are ignored in `target`'s file. They need not exist. */
  listBaselines: (target: Target) => string[];
  signal?: AbortSignal | undefined;
}

/** Bounds memory. At this count the scan stops and returns its matches without consulting the baselines. */
const maxMatchCount = 10_000;

/** Returns the matches in `targets` that no baseline holds. A value is reported for the first version of its file. */
export async function scanObjects<Target extends ScanTarget>(
  root: string,
  targets: readonly Target[],
  { detect, listBaselines, signal }: ScanOptions<Target>,
): Promise<(Match & { target: Target })[]> {
  async function* scanEach<Request extends ScanTarget>(
    requests: readonly Request[],
    isRequired: boolean,
  ): AsyncGenerator<Match & { target: Request }> {
    const scannedWindows = new Set<string>();
    const detectUnlessAborted: Detector = (text, path) => {
      if (signal?.aborted) throw new BinnacleError('cancelled', 'Cancelled.');
      return detect(text, path);
    };
    for await (const { request, chunks } of streamObjects(root, requests)) {
      if (!chunks && isRequired)
        throw createGitError(`Object ${request.objectName} is missing from the repository`, '.');
      if (!chunks) continue;
      const content = request.decode?.(chunks) ?? chunks;
      for await (const match of scanStream(content, request.path, detectUnlessAborted, scannedWindows))
        yield { ...match, target: request };
    }
  }

  const matches = new Map<string, Match & { target: Target }>();
  for await (const match of scanEach(targets, true)) {
    const key = `${match.target.path}\0${match.value}`;
    if (!matches.has(key)) matches.set(key, match);
    if (matches.size === maxMatchCount) return [...matches.values()];
  }
  const targetsByPath = new Map([...matches.values()].map(({ target }) => [target.path, target]));
  const baselines = [...targetsByPath.values()].flatMap((target) =>
    [...new Set(listBaselines(target))].map((objectName) => ({ ...target, objectName })),
  );
  for await (const { target, value } of scanEach(baselines, false)) matches.delete(`${target.path}\0${value}`);
  return [...matches.values()];
}

/**
 * Returns a function that lists the objects that `changes` replaced at a path. A file that was added may be a rename,
 * so the versions of the files that the same commit deleted are included.
 */
export function indexPreviousVersions(changes: readonly ObjectChange[]): (path: string) => string[] {
  const getChanges = createKeyIndex(changes, ({ path }) => [path]);
  const getDeletions = createKeyIndex(changes, ({ commit = '', objectId }) => (objectId ? [] : [commit]));
  return (path) => {
    const paths = new Set([path]);
    // Iterating a set also visits the members that are added meanwhile.
    for (const currentPath of paths)
      for (const { commit = '', previousIds } of getChanges(currentPath))
        if (previousIds.length === 0) for (const deletion of getDeletions(commit)) paths.add(deletion.path);
    return [...paths].flatMap((each) => getChanges(each)).flatMap(({ previousIds }) => previousIds);
  };
}
