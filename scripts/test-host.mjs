// Runs test/editor/host/*.suite.ts in a real extension host, against the last build.
// Usage: node scripts/test-host.mjs [pattern of test titles]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runTests, TestRunFailedError } from '@vscode/test-electron';
import { build } from 'esbuild';
import { createDemoRepo } from './demo-repo.mjs';
import { chromiumInstallHint, findChromium } from './editor/chromium.mjs';
import { findDesktop, noKeychainFlags } from './editor/desktop.mjs';
import { codeServerInstallHint, findCodeServer } from './editor/find-code-server.mjs';
import { createEditorProfile } from './editor/profile.mjs';
import { onExit } from './support/on-exit.mjs';
import { projectCacheDirectory, projectRoot } from './support/project.mjs';
import { createIsolatedEnv, createScratchDirectory, removeScratchDirectory } from './support/scratch.mjs';

const desktop = findDesktop();
if (!desktop && !(findCodeServer() && findChromium())) {
  console.error('These tests need desktop VS Code, or else code-server and a browser.');
  console.error(`  ${codeServerInstallHint}\n  ${chromiumInstallHint}`);
  process.exit(1);
}

const suiteDirectory = join(projectRoot, 'test', 'editor', 'host');
const suiteNames = readdirSync(suiteDirectory).flatMap((file) => /^(.+)\.suite\.ts$/.exec(file)?.[1] ?? []);
const bundleFile = join(projectCacheDirectory, 'test-host', 'index.cjs');
await build({
  entryPoints: [join(suiteDirectory, 'index.ts')],
  outfile: bundleFile,
  bundle: true,
  platform: 'node',
  external: ['vscode', 'mocha'],
  define: { SUITE_NAMES: JSON.stringify(suiteNames.sort()) },
});

const tempDirectory = createScratchDirectory();
onExit(() => removeScratchDirectory(tempDirectory));
const demo = createDemoRepo(tempDirectory, createIsolatedEnv(tempDirectory));

// runTests merges `extensionTestsEnv` into process.env, so each inherited variable must be unset explicitly.
const clearedEnv = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));

try {
  await runTests({
    vscodeExecutablePath: desktop?.executable ?? join(projectRoot, 'scripts', 'editor', 'headless-code.mjs'),
    extensionDevelopmentPath: projectRoot,
    extensionTestsPath: bundleFile,
    launchArgs: [demo.repo, ...createEditorProfile(join(tempDirectory, 'editor')), ...noKeychainFlags],
    extensionTestsEnv: {
      ...clearedEnv,
      ...createIsolatedEnv(demo.home),
      BINNACLE_TEST_DEMO: JSON.stringify(demo),
      BINNACLE_TEST_GREP: process.argv[2],
    },
  });
} catch (error) {
  if (!(error instanceof TestRunFailedError)) throw error;
  process.exitCode = 1;
}
