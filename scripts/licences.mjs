import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { projectRoot } from './support/project.mjs';

/** The licence of every package that has a file among the bundles' inputs. */
export function formatLicenceNotices(inputs) {
  const packageDirectories = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  const notices = [...packageDirectories].sort().map((directory) => {
    const readPackageFile = (name) => readFileSync(resolve(projectRoot, directory, name), 'utf8');
    const { name, version, license } = JSON.parse(readPackageFile('package.json'));
    const file = readdirSync(resolve(projectRoot, directory)).find((fileName) => /^licen[cs]e/i.test(fileName));
    return `${name} ${version}\n\n${file ? readPackageFile(file).trim() : license}\n`;
  });
  return notices.join(`\n${'-'.repeat(80)}\n\n`);
}
