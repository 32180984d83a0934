// Works in a fresh clone, so nothing imported here may need node_modules.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { installExtension, startCodeServer } from './editor/code-server.mjs';
import { findDesktop, startDesktop } from './editor/desktop.mjs';
import { codeServerInstallHint, findOrInstallCodeServer } from './editor/find-code-server.mjs';
import { onExit } from './support/on-exit.mjs';
import { killProcessGroup } from './support/process-group.mjs';
import { vsixFile } from './support/project.mjs';
import { createIsolatedEnv, createScratchDirectory, removeScratchDirectory } from './support/scratch.mjs';
import { installDependenciesIfAbsent, runOrExit } from './support/subprocess.mjs';

installDependenciesIfAbsent();
runOrExit('npm', ['run', 'package']);

const desktop = findDesktop();
if (!desktop && !findOrInstallCodeServer()) {
  console.error(`\nBuilt ${vsixFile}, but found no editor to open it in.`);
  console.error('  On a desktop: install VS Code, with `code` on PATH.');
  console.error(`  In a browser: ${codeServerInstallHint}`);
  process.exit(1);
}

const tempDirectory = createScratchDirectory();
onExit(() => removeScratchDirectory(tempDirectory));
const { createDemoRepo } = await import('./demo-repo.mjs');
const { repo, home } = createDemoRepo(tempDirectory, createIsolatedEnv(tempDirectory));

if (desktop) {
  const editor = startDesktop(desktop, {
    folder: repo,
    home,
    profileFolder: join(tempDirectory, 'editor'),
    vsix: vsixFile,
  });
  onExit(() => killProcessGroup(editor));
  editor.on('exit', (exitCode) => process.exit(exitCode ?? 1));
  console.log(`\nVS Code is opening the demo in ${repo}`);
} else {
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer({ home, extensionsDirectory: await installExtension(vsixFile, home), password });
  console.log(`\nOpen      ${server.addressOf(repo)}\nPassword  ${password}`);
}
console.log('\nTo watch a drive, run "Binnacle: Drive Run". In the demo its agent is a script, and needs no account.');
console.log('Ctrl-C stops the editor and deletes the demo.');
