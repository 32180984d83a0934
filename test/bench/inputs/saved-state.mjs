import { cpSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const removePath = (path) => rmSync(path, { recursive: true, force: true });

function copyPath(source, destination) {
  removePath(destination);
  if (existsSync(source)) cpSync(source, destination, { recursive: true, preserveTimestamps: true });
}

/** Snapshots HEAD and every path that a command can change, so that each sample starts from the same state. */
export function saveState({ home, repo, file, store, pointer, worktree, git }) {
  const noteDirectories = ['sessions', 'binnacle', 'plans'].map((name) => join(home, '.claude', name));
  const paths = [file, store, pointer, join(repo, '.git', 'config'), join(worktree, 'docs'), ...noteDirectories];
  const snapshotDirectory = mkdtempSync(join(home, 'saved-'));
  const head = git('rev-parse', 'HEAD');
  paths.forEach((path, index) => copyPath(path, join(snapshotDirectory, String(index))));
  return {
    restore() {
      git('reset', '--hard', '--quiet', head);
      paths.forEach((path, index) => copyPath(join(snapshotDirectory, String(index)), path));
    },
    discard: () => removePath(snapshotDirectory),
  };
}
