import { homedir } from 'node:os';
import { describe, it, onTestFinished } from 'vitest';
import { TestRepo } from '../support/repo';
import { pollText } from './support/polling';
import { isEditorAvailable, openWorkbench } from './support/workbench';

describe.skipIf(!isEditorAvailable)('in the real editor', { timeout: 180_000 }, () => {
  it('prompts for a Done line with no checkbox, marks reverted subtasks, and lists what blocks Finish Run', async () => {
    const repo = TestRepo.create();
    const run = repo.open();
    const firstSha = run.commit('A1: create it');
    const workbench = await openWorkbench({ folder: repo.path, home: homedir() });
    onTestFinished(() => workbench.close());
    await workbench.openSidebar();
    const dialog = workbench.page.locator('.monaco-dialog-box');

    await workbench.runCommand('Binnacle: Close Session');
    await pollText(workbench.getActiveEditor()).toMatch(/\[x]\sA1:\screate\sit.*\[\s]\sA2/);
    await workbench.replaceEditorText('**State:** Half.\n**Done:**\n- [x] A1: made it\n- A2: gave up\n**Next:** On.');
    await workbench.runCommand('Binnacle: Submit Draft');
    await pollText(dialog).toContain('A2: test it');
    await workbench.clickDialogButton('Carry to Next Session');
    await workbench.getNotification('Counted as done: A1. Carried to session 2: A2.').waitFor();

    run.git('revert', firstSha);
    await pollText(workbench.getTreeRows('Plan', 'A1: create it')).toContain('no longer on the branch');
    await pollText(workbench.getTreeRows('Plan', 'A: Client').last()).toContain('0/2');

    run.commit('B1: backoff');
    run.close(2);
    run.git('reset', '--hard', 'HEAD~');
    run.git('config', 'binnacle.testCommand', 'exit 1');
    run.cli(['verify']);
    await pollText(workbench.getSidebarView('Plan')).toContain('Cannot finish: the branch lacks the logged work');
    await workbench.chooseInStatusBar('Accept Missing Commits');
    await workbench.clickDialogButton('Accept');
    await workbench.runCommand('Binnacle: Finish Run');
    await pollText(dialog).toMatch(/The tests failed.*the branch no longer has A1/);
    await workbench.clickDialogButton('Finish with Failing Tests');
    await pollText(workbench.getStatusBarItem('gate')).toContain('Done');
  });
});
