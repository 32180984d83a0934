import { expect, it } from 'vitest';
import manifest from '../../../package.json';
import { connectMcpClient } from '../../support/mcp-client';
import { TestRepo } from '../../support/repo';

const directory = TestRepo.createDirectory();

it('prints the pinned help for every command', async () => {
  const overview = directory.runExpectingSuccess(['--help']);
  const names = [...overview.matchAll(/^ {2}((?:ticket )?[a-z-]+)/gm)].map(([, name]) => name);
  const pages = names.map((name) => directory.runExpectingSuccess([...name.split(' '), '--help']));
  await expect([overview, ...pages].join('\n')).toMatchFileSnapshot('snapshots/help.txt');
});

it('lists the pinned MCP tools', async () => {
  const { tools } = await (await connectMcpClient(directory)).listTools();
  await expect(tools).toMatchFileSnapshot('snapshots/mcp-tools.txt');
});

it('declares the pinned editor command ids', async () => {
  const ids = manifest.contributes.commands.map(({ command }) => command).sort();
  await expect(`${ids.join('\n')}\n`).toMatchFileSnapshot('snapshots/editor-commands.txt');
});
