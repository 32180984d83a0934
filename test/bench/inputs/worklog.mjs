import { join } from 'node:path';
import { writeFileWithParents } from './project.mjs';
import { createTextGenerator } from './text-generator.mjs';

export const lastNote = 'Totals are kept in cents.';

export function writeWorklog({ home, branch, binnacle }, seed, bytes) {
  const prose = createTextGenerator(seed);
  let text = '';
  for (let hour = 0; text.length < bytes; hour++) {
    const timestamp = new Date(Date.UTC(2022, 0, 1, hour)).toISOString().slice(0, 16).replace('T', ' ');
    text += `## ${timestamp}\n\n${prose.paragraph(2 + prose.below(6))}\n\n`;
  }
  const file = join(home, '.claude', 'sessions', 'shop', `${branch.replaceAll('/', '-')}.md`);
  writeFileWithParents(file, text);
  const actualFile = JSON.parse(binnacle(['note', lastNote, '--json'])).file;
  if (actualFile !== file) throw new Error(`Expected the note in ${file}, got ${actualFile}.`);
}
