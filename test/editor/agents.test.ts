import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { TestRepo } from '../support/repo';
import { pollText } from './support/polling';
import { isEditorAvailable, openWorkbench } from './support/workbench';

describe.skipIf(!isEditorAvailable)('in the real editor', () => {
  it(
    'Connect installs Codex, its entry shows its name, and Disconnect restores its config',
    { timeout: 180_000 },
    async () => {
      const repo = TestRepo.create();
      const run = repo.open();
      const config = repo.write(join(homedir(), '.codex', 'config.toml'), 'model = "a"\n');
      const workbench = await openWorkbench({ folder: run.path, home: homedir() });
      onTestFinished(() => workbench.close());
      await workbench.openSidebar();
      await workbench.getTreeRows('Runs').first().waitFor();

      await workbench.runCommand('Binnacle: Connect an Agent…');
      await pollText(workbench.getQuickPickRows('found on this machine')).toContain('Codex');
      await workbench.clickQuickPickRow('Codex');
      await pollText(workbench.getNotification('Connected Codex')).toContain('review the hooks');

      // The hook runs on the editor's bundled Node runtime.
      const { hooks } = JSON.parse(repo.read(join(homedir(), '.codex/binnacle/plugin/hooks/hooks.json')));
      const input = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 'one', cwd: run.path });
      expect(run.run('sh', ['-c', hooks.SessionStart[0].hooks[0].command], { input }).stdout).toContain(
        'Gate: continue',
      );
      new TestRepo(run.path, { ...run.env, CODEX_THREAD_ID: 'one' }).close(1);
      await pollText(workbench.getTreeRows('Entries', 'Session 1')).toContain('Codex');

      await workbench.runCommand('Binnacle: Disconnect an Agent…');
      await workbench.clickQuickPickRow('Codex');
      await workbench.getNotification('Disconnected Codex').waitFor();
      expect([repo.read(config), existsSync(join(homedir(), '.codex', 'binnacle'))]).toEqual(['model = "a"\n', false]);
    },
  );
});
