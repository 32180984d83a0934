// Writes binnacle.vsix from the last build. Usage: npm run package [-- --repository https://HOST/OWNER/NAME]
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createVSIX } from '@vscode/vsce';
import { projectRoot, vsixFile } from './support/project.mjs';

const { repository } = parseArgs({ options: { repository: { type: 'string' } } }).values;
if (repository !== undefined && !/^https:\/\/\S+$/.test(repository)) {
  console.error(`--repository must be the https URL of the repository, got "${repository}".`);
  process.exit(1);
}
const repositoryUrl = repository?.replace(/(?:\.git)?\/?$/, '');

/**
 * Rewrites relative links and images to `repositoryUrl`, or removes them if it is unset. They do not resolve in the
 * editor's extension page.
 */
function resolveRelativeLinks(markdown) {
  return markdown.replace(/(!?)\[([^\]]*)\]\((?![a-z]+:|#)([^)]+)\)/g, (_link, image, text, path) => {
    if (repositoryUrl) return `${image}[${text}](${repositoryUrl}/${image ? 'raw' : 'blob'}/HEAD/${path})`;
    return image ? '' : text;
  });
}

// vsce requires `readmePath` to be inside the project.
const readmePath = 'dist/README.md';
writeFileSync(
  join(projectRoot, readmePath),
  resolveRelativeLinks(readFileSync(join(projectRoot, 'README.md'), 'utf8')),
);
try {
  await createVSIX({
    cwd: projectRoot,
    packagePath: vsixFile,
    readmePath,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
} finally {
  rmSync(join(projectRoot, readmePath));
}
