import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BinnacleError } from '../../common/errors';
import { ignoreMissingFile, listDirectory, tryReadStateFile } from './files';
import { renameFile } from './retry';

// A lock expires so that a dead writer cannot block others. A suspended writer could then resume and overwrite its
// successor's data, and no check before its rename can prevent that. Each writer therefore registers its temporary
// files in a lease, and the next writer deletes them before it reads anything, which makes the stale rename fail.

const temporaryNamePattern = /\.\d+$/;
const removedName = 'removed';

export class Lease {
  private readonly file: string;

  /** Revokes every other lease on `lockPath`. */
  constructor(lockPath: string) {
    const prefix = `${basename(lockPath)}.lease-`;
    this.file = join(dirname(lockPath), prefix + generateRandomDigits());
    writeFileSync(this.file, '', { flag: 'wx' });
    for (const name of listDirectory(dirname(lockPath))) {
      if (name.startsWith(prefix) && name !== basename(this.file)) revokeLease(join(dirname(lockPath), name));
    }
  }

  /** Call before writing `temporaryPath`. Check for revocation again before renaming it. */
  registerTemporaryPath(temporaryPath: string): void {
    this.withRevocationCheck(() => {
      // No O_CREAT: a missing lease file means that the lease was revoked.
      const descriptor = openSync(this.file, constants.O_WRONLY | constants.O_APPEND);
      try {
        appendFileSync(descriptor, `${temporaryPath}\0`);
      } finally {
        closeSync(descriptor);
      }
    });
  }

  assertNotRevoked(): void {
    if (!existsSync(this.file))
      throw new BinnacleError(
        'changed-meanwhile',
        `Another process acquired the expired lock and revoked lease ${this.file}. Try again.`,
      );
  }

  /** Runs `action`. If it throws and the lease was revoked, throws `changed-meanwhile` instead. */
  private withRevocationCheck(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.assertNotRevoked();
      throw error;
    }
  }

  /** Deletes `file` by moving it into a registered directory, so that deletion also fails after revocation. */
  removeFile(file: string): void {
    if (!lstatSync(file, { throwIfNoEntry: false })) return;
    const trashDirectory = `${file}.${generateRandomDigits()}`;
    this.registerTemporaryPath(trashDirectory);
    mkdirSync(trashDirectory);
    try {
      this.assertNotRevoked();
      this.withRevocationCheck(() => renameFile(file, join(trashDirectory, removedName)));
    } finally {
      rmSync(trashDirectory, { recursive: true, force: true });
    }
  }

  release(): void {
    rmSync(this.file, { force: true });
  }
}

function generateRandomDigits(): string {
  return String(Math.floor(Math.random() * Number.MAX_SAFE_INTEGER));
}

/**
 * Deletes the temporary paths in `leaseFile`, including those of a killed writer. Renames the lease first, so that its
 * holder cannot register more.
 */
function revokeLease(leaseFile: string): void {
  const revoked = leaseFile + '0';
  if (ignoreMissingFile(() => (renameFile(leaseFile, revoked), true)) === undefined) return;
  const listed = (tryReadStateFile(revoked) ?? '').split('\0').slice(0, -1);
  for (const temporaryPath of listed.filter((path) => temporaryNamePattern.test(path)))
    rmSync(temporaryPath, { recursive: true, force: true });
  rmSync(revoked, { recursive: true, force: true });
}
