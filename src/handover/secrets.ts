import { posix } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { BinnacleError } from '../common/errors';
import { abbreviateSha, formatTruncatedList } from '../common/strings';
import { listCommitChanges, listReachableIds, type ObjectChange } from '../git/objects/raw-objects';
import type { PendingItem } from '../runs/model/pending';
import { findLeaks } from '../secrets/leaks';
import { redactTexts } from '../secrets/redact';
import { indexPreviousVersions, scanObjects, type ScanTarget } from '../secrets/scan-objects';
import { scanStream, type Match } from '../secrets/scan-stream';
import type { Destination } from './remote-tips';

export interface OutgoingPush {
  /** Undefined if only the data is pushed. */
  head: string | undefined;
  dataCommit: string;
  /** The pending items in `dataCommit`, used only to name locations. */
  pending: readonly PendingItem[];
  signal: AbortSignal | undefined;
}

/** The commits, and the changes in them, that a destination lacks. */
interface OutgoingHistory {
  commits: string[];
  changes: ObjectChange[];
  /** Those of `changes` whose blob is sent. */
  blobs: (ObjectChange & ScanTarget)[];
  /** Returns the previous versions of `path` that the destination has. */
  listRemoteVersions: (path: string) => string[];
}

const maxLocationCount = 100;

/** Throws `secret-in-handover` if an object that `push` sends to one of `destinations` holds a secret. */
export async function assertNoSecrets(
  root: string,
  push: OutgoingPush,
  destinations: readonly Destination[],
): Promise<void> {
  const locations: string[] = [];
  for (const destination of destinations) {
    const [data, branch] = await Promise.all([
      readOutgoingHistory(root, push.dataCommit, destination),
      push.head === undefined ? undefined : readOutgoingHistory(root, push.head, destination),
    ]);
    const results = await Promise.all([
      scanData(root, data, push),
      branch ? scanBranch(root, branch, destination, push.signal) : [],
    ]);
    locations.push(...results.flat().slice(0, maxLocationCount));
  }
  if (locations.length === 0) return;
  // A location contains a path, which may itself hold the secret.
  const redactedLocations = [...new Set(await redactTexts(locations, (text) => findLeaks(text, '')))];
  throw new BinnacleError(
    'secret-in-handover',
    `Nothing was pushed: there is what looks like a secret at ${formatTruncatedList(redactedLocations)}.`,
    { places: redactedLocations },
  );
}

async function readOutgoingHistory(root: string, tip: string, { tips }: Destination): Promise<OutgoingHistory> {
  const [commits, objectIds] = await Promise.all([
    listReachableIds(root, [tip], tips, 'commits'),
    listReachableIds(root, [tip], tips, 'objects').then((ids) => new Set(ids)),
  ]);
  const changes = await listCommitChanges(root, commits);
  const listPreviousVersions = indexPreviousVersions(changes);
  return {
    commits,
    changes,
    blobs: changes.flatMap((change) =>
      change.isBlob && change.objectId && objectIds.has(change.objectId)
        ? { ...change, objectName: change.objectId }
        : [],
    ),
    listRemoteVersions: (path) => listPreviousVersions(path).filter((id) => !objectIds.has(id)),
  };
}

async function scanBranch(
  root: string,
  { commits, changes, blobs, listRemoteVersions }: OutgoingHistory,
  { branchTips }: Destination,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  const [messageMatches, blobMatches, pathLocations] = await Promise.all([
    scanObjects(
      root,
      commits.map((commit) => ({ objectName: commit, path: commit })),
      { detect: findLeaks, listBaselines: () => [], signal },
    ),
    scanObjects(root, blobs, {
      detect: findLeaks,
      listBaselines: ({ path }) => [
        ...listRemoteVersions(path),
        ...(/[\r\n]/.test(path) ? [] : branchTips.map((tip) => `${tip}:${path}`)),
      ],
      signal,
    }),
    scanAddedNames(changes),
  ]);
  return [
    ...messageMatches.map(({ target }) => `the message of commit ${abbreviateSha(target.objectName)}`),
    ...blobMatches.map(
      ({ target: { path, commit = '' }, line }) => `${path}:${line} in commit ${abbreviateSha(commit)}`,
    ),
    ...pathLocations,
  ];
}

/** Scans the names of the tree entries that `changes` add, except names that only move to another directory. */
async function scanAddedNames(changes: readonly ObjectChange[]): Promise<string[]> {
  const getKey = ({ commit = '', path }: ObjectChange): string => `${commit}/${posix.basename(path)}`;
  const deletedKeys = new Set(changes.filter(({ objectId }) => !objectId).map(getKey));
  const additions = changes.filter((change) => change.previousIds.length === 0 && !deletedKeys.has(getKey(change)));
  const names = additions.map(({ path }) => `${posix.basename(path).replaceAll('\n', ' ')}\n`).join('');
  const locations: string[] = [];
  for await (const { line } of scanStream([Buffer.from(names)], '', findLeaks)) {
    const { path = '', commit = '' } = additions[line - 1] ?? {};
    locations.push(`the path ${path} in commit ${abbreviateSha(commit)}`);
  }
  return locations;
}

/** Scans the manifest and every file of the data commits. All but the Markdown files are JSON. */
async function scanData(
  root: string,
  { commits, blobs, listRemoteVersions }: OutgoingHistory,
  { dataCommit, pending, signal }: OutgoingPush,
): Promise<string[]> {
  const targets = [
    ...blobs.map(({ objectName, path }) => ({
      objectName,
      // With its extension, `findLeaks` would apply the weaker rules for documentation.
      path: posix.basename(path, '.md'),
      decode: path.endsWith('.md') ? undefined : decodeJsonStrings,
      baselines: listRemoteVersions(path),
    })),
    ...commits.map((commit) => ({
      objectName: commit,
      path: 'manifest',
      decode: decodeJsonStrings,
      baselines: commits.length === 1 ? [`${dataCommit}^`] : [],
    })),
  ];
  const matches = await scanObjects(root, targets, {
    detect: findLeaks,
    listBaselines: ({ baselines }) => baselines,
    signal,
  });
  return matches.map((match) => describeDataLocation(match, pending));
}

/** Puts each JSON string on its own line, unescaped, so that no escape or adjacent field affects a match. */
async function* decodeJsonStrings(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const decodeToken = (token: string): string => (token === '"' ? '\n' : (JSON.parse(`"${token}"`) as string));
  yield Buffer.from((await readText(chunks)).replace(/"|\\(?:u[\da-f]{4}|["\\/bfnrt])/g, decodeToken));
}

function describeDataLocation(
  { target: { path, decode }, value, line }: Match & { target: ScanTarget },
  pending: readonly PendingItem[],
): string {
  if (!decode) return `${path}:${line}`;
  const item = pending.find((each) => (each.kind === 'question' ? each.question : each.text).includes(value));
  if (path === 'pending' && item) return `pending ${item.kind}${'id' in item ? ` ${item.id}` : ''}`;
  return `the run’s ${path} data`;
}
