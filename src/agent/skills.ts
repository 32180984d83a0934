import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Client, Skill } from '../clients/client';
import { toolOnlyTerms } from '../clients/common';
import { listDirectory } from '../platform/fs/files';

/** Terms for an MCP client without skill support, which receives the skills as prompts. */
export const defaultClientTerms: Client['words'] = {
  ...toolOnlyTerms,
  clear: 'a new chat',
  skill: (name) => `the ${name} prompt`,
};

/** Reads the skills in `dist` and substitutes `terms`. Their frontmatter has one unquoted `key: value` per line. */
export function readSkills(dist: string, terms: Client['words']): Skill[] {
  const directory = join(dist, 'skills');
  return listDirectory(directory).map((file) => {
    const [, frontmatter = '', ...rest] = readFileSync(join(directory, file), 'utf8').split(/^---\n/m);
    const getField = (key: string): string | undefined => new RegExp(`^${key}: (.*)`, 'm').exec(frontmatter)?.[1];
    const body = rest
      .join('')
      .trimStart()
      .replace(/\{\{(clear|enter|request|skill)(?: ([\w-]+))?\}\}/g, (_, term: keyof Client['words'], name: string) =>
        term === 'skill' ? terms.skill(name) : terms[term],
      );
    return {
      name: basename(file, '.md'),
      description: getField('description') ?? '',
      hint: getField('hint'),
      allows: getField('allows')?.split(', ') ?? [],
      body,
    };
  });
}
