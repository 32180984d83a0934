import { existsSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createPlanDraft, TestRepo } from '../support/repo';
import { pollText } from './support/polling';
import { isEditorAvailable, openWorkbench } from './support/workbench';

async function openWindow({ path }: TestRepo) {
  const workbench = await openWorkbench({ folder: path, home: homedir() });
  onTestFinished(() => workbench.close());
  await workbench.openSidebar();
  return workbench;
}

describe.skipIf(!isEditorAvailable)('in the real editor', { timeout: 180_000 }, () => {
  it('a run opened from a task list shows Landed after a squash merge, and Clean Up removes its worktree and branch', async () => {
    const repo = TestRepo.create();
    repo.commit('Plan', 'tasks.md', '# Gift cards\n\n## API\n- [x] T001 Add the table\n- [ ] T002 Redeem a card\n');
    repo.git('config', 'binnacle.setupCommand', 'sleep 100');
    const workbench = await openWindow(repo);
    await workbench.page.keyboard.press('Control+p');
    await workbench.page.keyboard.type('tasks.md');
    await workbench.clickQuickPickRow('tasks.md');
    await workbench.getActiveEditor().waitFor();
    await workbench.runCommand('Binnacle: Open Run from This Plan');
    await workbench.getCodeLens('Submit').click();
    await workbench.getNotification('Setting up').getByRole('button', { name: 'Cancel' }).click();
    await workbench.getNotification(/Opened.*was cancelled/).waitFor();

    const run = repo.at(repo.json(['list'])[0].worktree);
    expect(run.status().blocks[0].subtasks).toMatchObject([{ text: 'T002 Redeem a card' }]);
    run.commit('A1: redeem a card');
    run.close(1, '**State:** Done.\n**Decisions:**\n- No expiry.');
    await pollText(workbench.getStatusBarItem('gate')).toContain('Ready for review');
    await workbench.runCommand('Binnacle: Review Changes');
    await workbench.getNotification('1 file, +1').waitFor();
    await workbench.page.locator('.tab', { hasText: 'Summary' }).click();
    await pollText(workbench.getActiveEditor()).toMatch(/1\sfile,\s\+1[^]*No\sexpiry/);

    run.runExpectingSuccess(['finish']);
    await pollText(workbench.getStatusBarItem('gate')).toContain('Done');
    repo.git('merge', '--squash', 'feat/gift-cards');
    repo.git('commit', '-m', 'Gift cards');
    await pollText(workbench.getStatusBarItem('gate')).toContain('Landed');
    await workbench.runCommand('Binnacle: Clean Up Run');
    await workbench.clickDialogButton('Clean Up');
    await workbench.getNotification('removed its worktree').waitFor();
    expect([existsSync(run.path), repo.git('branch', '--list', 'feat/*')]).toEqual([false, '']);
  });

  it('a double click on Restore Run restores a lost run without an error, and Abandon Run archives it', async () => {
    const repo = TestRepo.create();
    const run = repo.open(createPlanDraft(1));
    repo.git('worktree', 'remove', run.path);
    repo.git('branch', '-D', 'feat/extract-the-client');
    const workbench = await openWindow(repo);
    await workbench.getTreeRows('Runs', 'Lost').hover();
    await workbench.getSidebarView('Runs').getByLabel('Restore Run').dblclick();
    await workbench.getNotification('was made again').waitFor();
    expect(await workbench.page.locator('.notification-list-item .codicon-error').count()).toBe(0);
    await workbench.runCommand('Binnacle: Abandon Run');
    await workbench.answerInput('Abandon', 'No time.');
    await workbench.getTreeRows('Runs', 'Archived').waitFor();
    expect(repo.json(['list'])).toMatchObject([{ abandoned: 'No time.' }]);
  });

  it('the Runs view suggests git worktree repair if the repo was moved', async () => {
    const repo = TestRepo.create();
    const run = repo.open();
    renameSync(repo.path, `${repo.path}-moved`);
    await pollText((await openWindow(run)).getSidebarView('Runs')).toContain('git worktree repair');
  });
});
