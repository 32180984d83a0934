import { createHash } from 'node:crypto';
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import {
  createBundleSplitPlugin,
  distDirectory,
  getLibraryFile,
  libraries,
  libraryStubPlugin,
  sharedVscodeImportPlugin,
} from './bundling.mjs';
import { formatLicenceNotices } from './licences.mjs';
import { projectRoot } from './support/project.mjs';

const sharedOptions = {
  absWorkingDir: projectRoot,
  bundle: true,
  minify: true,
  metafile: true,
  legalComments: 'none',
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  // A real import() would start Node's slower ES module loader.
  supported: { 'dynamic-import': false },
  logOverride: { 'direct-eval': 'silent', 'import-is-undefined': 'error' },
};

function buildBundle(source, output, options = {}) {
  const outfile = join(distDirectory, output);
  return build({
    ...sharedOptions,
    entryPoints: [`src/${source}.ts`],
    outfile,
    plugins: [sharedVscodeImportPlugin, createBundleSplitPlugin(outfile)],
    ...options,
  });
}

rmSync(distDirectory, { recursive: true, force: true });
const results = await Promise.all([
  buildBundle('cli/main', 'cli.js', { banner: { js: '#!/usr/bin/env node' } }),
  buildBundle('cli/run', 'commands.js'),
  buildBundle('agent/hooks/dispatch', 'hook.js'),
  buildBundle('mcp/sdk', 'lib/mcp.js'),
  buildBundle('agent/driver/watchdog', 'watchdog.js'),
  buildBundle('extension/entry', 'editor/extension.js'),
  buildBundle('extension/main', 'editor/main.js'),
  buildBundle('extension/timeline/page/main', 'editor/timeline.js', {
    platform: 'browser',
    format: 'iife',
    target: 'es2022',
  }),
  ...Object.entries(libraries).map(([name, contents]) =>
    build({
      ...sharedOptions,
      stdin: { contents, resolveDir: projectRoot },
      outfile: getLibraryFile(name),
      plugins: [libraryStubPlugin],
    }),
  ),
]);
chmodSync(join(distDirectory, 'cli.js'), 0o755);
cpSync(join(projectRoot, 'media', 'skills'), join(distDirectory, 'skills'), { recursive: true });
writeFileSync(
  join(distDirectory, 'THIRD-PARTY-LICENSES.txt'),
  formatLicenceNotices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))),
);

// The extension reinstalls a plugin whose build-id differs from this hash.
const hash = createHash('sha256');
for (const path of readdirSync(distDirectory, { recursive: true }).sort()) {
  if (!path.startsWith('editor') && statSync(join(distDirectory, path)).isFile())
    hash.update(readFileSync(join(distDirectory, path)));
}
writeFileSync(join(distDirectory, 'build-id'), hash.digest('hex').slice(0, 16));
