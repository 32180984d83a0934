import { readProgramOutput } from '../platform/process/programs';

const timeoutMs = 2500;

/** Returns one line per open pull request, or an empty array if `gh` is missing, signed out or times out. */
export async function listOpenPullRequests(root: string): Promise<string[]> {
  const args = ['pr', 'list', '--state', 'open', '--limit', '10', '--json', 'number,title,headRefName'];
  // The first two variables would add colour codes to the JSON, and GIT_DIR would select another repository.
  const env = { ...process.env, CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined, GIT_DIR: undefined };
  const output = (await readProgramOutput('gh', args, { cwd: root, env, timeout: timeoutMs })) ?? '';
  try {
    const requests = JSON.parse(output) as { number: number; title: string; headRefName: string }[];
    return requests.map(({ number, title, headRefName }) => `#${number} ${title} (${headRefName})`);
  } catch {
    return [];
  }
}
