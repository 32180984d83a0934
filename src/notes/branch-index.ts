import { join } from 'node:path';
import { listDirectory } from '../platform/fs/files';
import { readClaims } from './names';
import { getBranchFiles, type BranchFiles, type NotePaths } from './note-paths';
import { getBranchNamespace, getNotesRootDirectory } from './owners';

export interface BranchNotes extends BranchFiles {
  /** The branch name, or the files' base name if no branch has claimed them. */
  label: string;
}

/** Lists the notes of every branch, the current one first. Outside a repository, lists only the directory's notes. */
export function listBranchNotes(notePaths: NotePaths): BranchNotes[] {
  const { checkout, shelf: notesDirectoryName } = notePaths;
  const labels = new Map([[notePaths.name, notePaths.branch ?? notePaths.name]]);
  if (checkout) {
    for (const { name, owner } of readClaims(getBranchNamespace(notesDirectoryName)))
      if (!labels.has(name)) labels.set(name, owner);
    for (const file of listDirectory(join(getNotesRootDirectory(), notesDirectoryName))) {
      // `x.state.md` is the state of `x`, unless a branch `x.state` has it as its worklog.
      if (!file.endsWith('.md') || labels.has(file.slice(0, -'.md'.length))) continue;
      const name = file.replace(/(?:\.state)?\.md$/, '');
      if (!labels.has(name)) labels.set(name, name);
    }
  }
  return [...labels].map(([name, label]) => ({
    label,
    ...(name === notePaths.name ? notePaths : getBranchFiles(notesDirectoryName, name)),
  }));
}
