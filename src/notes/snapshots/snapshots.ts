import { join } from 'node:path';
import { getModificationTime, isFile, listDirectory, readRange } from '../../platform/fs/files';
import { isSafeFileName } from '../../platform/fs/paths';
import { getNotesRootDirectory } from '../owners';

export interface Snapshot {
  file: string;
  session: string;
  takenAt: number;
  /** The repository or directory that it was taken in, if its header names one. */
  project: string | undefined;
  branch: string | undefined;
}

export function getSnapshotsDirectory(): string {
  return join(getNotesRootDirectory(), '.precompact');
}

export function getSnapshotFile(session: string): string | undefined {
  return isSafeFileName(session) ? join(getSnapshotsDirectory(), `${session}.md`) : undefined;
}

/** Newest first. */
export function listSnapshots(): Snapshot[] {
  return listDirectory(getSnapshotsDirectory())
    .map((name) => ({ file: join(getSnapshotsDirectory(), name), session: name.slice(0, -3) }))
    .filter(({ file }) => file.endsWith('.md') && isFile(file))
    .map(({ file, session }) => {
      const head = readRange(file, 0, 1500).toString();
      return {
        file,
        session,
        takenAt: getModificationTime(file),
        project: /^Project: (.+)/m.exec(head)?.[1],
        branch: /^Branch: (.+)/m.exec(head)?.[1],
      };
    })
    .sort((a, b) => b.takenAt - a.takenAt);
}
