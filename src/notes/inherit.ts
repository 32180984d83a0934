import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { formatLocalMinute } from '../common/dates';
import { getFileSize, listDirectory, readBytes } from '../platform/fs/files';
import type { Lease } from '../platform/fs/lease';
import { renameFile } from '../platform/fs/retry';
import { replaceFile } from '../platform/fs/write';
import type { NoteFiles } from './note-files';
import { readLane, updateLane } from './tickets/lane';

// Migrates a directory's notes to the repository that `git init` creates in it.

/** Returns `notePaths`, with the `inherited` path for each empty or missing file. The first write migrates them. */
export function applyInheritedPaths<Files extends NoteFiles>(notePaths: Files, inherited: NoteFiles): Files {
  const files = { ...notePaths };
  for (const kind of ['worklog', 'state', 'pastStates', 'lane', 'memory'] as const)
    if (!getFileSize(notePaths[kind]) && getFileSize(inherited[kind])) files[kind] = inherited[kind];
  return existsSync(notePaths.records) ? files : { ...files, records: inherited.records };
}

/**
 * Merges `from` into `to`, which may have notes. A source is deleted only after its target is written, for crash
 * safety.
 */
export async function inheritNotes(from: NoteFiles, to: NoteFiles, lease: Lease): Promise<void> {
  const moveFile = (source: string, target: string, heading?: string): Promise<void> =>
    prependFile(source, target, lease, heading);
  if (getFileSize(to.state))
    await moveFile(from.state, to.pastStates, `## ${formatLocalMinute()} — replaced state\n\n`);
  else await moveFile(from.state, to.state);
  for (const kind of ['worklog', 'pastStates', 'memory'] as const) await moveFile(from[kind], to[kind]);
  for (const name of listDirectory(from.records)) await moveFile(join(from.records, name), join(to.records, name));

  const inheritedLane = readLane(from);
  if (!inheritedLane.lane && inheritedLane.stops.length === 0) return;
  await updateLane(to, ({ lane, stops }) => ({
    lane: lane ?? inheritedLane.lane,
    stops: [...inheritedLane.stops.filter(({ id }) => !stops.some((stop) => stop.id === id)), ...stops],
  }));
  rmSync(from.lane, { force: true });
}

/** Prepends `heading` and `source`, which is the older text, to `target`, then deletes `source`. */
async function prependFile(source: string, target: string, lease: Lease, heading = ''): Promise<void> {
  if (!existsSync(source)) return;
  if (!heading && !getFileSize(target)) {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    // A rename preserves the mtime, which determines whether a state's ticket is closed.
    return renameFile(source, target);
  }
  const parts = [heading, readBytes(source) ?? '', '\n', readBytes(target) ?? ''];
  await replaceFile(target, Buffer.concat(parts.map((part) => Buffer.from(part))), { private: true, lease });
  rmSync(source);
}
