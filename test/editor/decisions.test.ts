import { homedir } from 'node:os';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createAssistantRecord, FakeClaudeSession, toJsonLines } from '../support/hook-events';
import { TestRepo } from '../support/repo';
import { pollText } from './support/polling';
import { isEditorAvailable, openWorkbench } from './support/workbench';

describe.skipIf(!isEditorAvailable)('in the real editor', () => {
  it(
    'the views update after a decision, a question, a test run, a commit and a session event',
    { timeout: 180_000 },
    async () => {
      const repo = TestRepo.create();
      const run = repo.open();
      repo.git('config', 'binnacle.testCommand', 'echo 3 broken; exit 1');
      const workbench = await openWorkbench({ folder: repo.path, home: homedir() });
      onTestFinished(() => workbench.close());
      await workbench.openSidebar();

      await workbench.runCommand('Binnacle: Record Decision');
      await workbench.answerInput('Record a Decision', 'Use a plain queue — it keeps the order');
      await workbench.getTreeRows('Decisions', 'plain queue').hover();
      await workbench.getSidebarView('Decisions').getByLabel('Replace Decision').click();
      await workbench.answerInput('Replace a Decision', 'Use a heap');
      await workbench.getTreeRows('Decisions', 'Replaced').waitFor();

      run.runExpectingSuccess(['ask', 'Which port?']);
      await pollText(workbench.getStatusBarItem('gate')).toContain('Waiting on you');
      await workbench.getTreeRows('Decisions', 'Which port?').click();
      await workbench.answerInput('Answer for', '8080');
      await pollText(workbench.getStatusBarItem('gate')).toContain('In progress');
      expect(run.json(['decisions']).map(({ replacedBy }) => Boolean(replacedBy))).toEqual([true, false, false]);

      await workbench.runCommand('Binnacle: Run Tests');
      await workbench.getNotification('The tests failed').waitFor();
      await pollText(workbench.getTreeRows('Entries', 'Tests now')).toContain('failed');

      const sessions = [new FakeClaudeSession(run, 'full'), new FakeClaudeSession(repo, 'empty')];
      for (const [index, input_tokens] of [330_000, 5000].entries()) {
        const transcript_path = repo.write(
          `${repo.claude}-${index}.jsonl`,
          toJsonLines([createAssistantRecord('Hi', 'm', { input_tokens })]),
        );
        sessions[index].start();
        sessions[index].send('Stop', { transcript_path, context_window: { context_window_size: 1_000_000 } });
      }
      await pollText(workbench.getStatusBarItem('context')).toContain('Context 90% · Extract the client');
      sessions[0].commit('A1: create it');
      await pollText(workbench.getTreeRows('Plan', 'A: Client')).toContain('1 committed');
      await pollText(workbench.getSidebarView('Plan')).toContain('Next: A2: test it');

      sessions[0].folder = repo;
      sessions[0].send('SessionEnd', { reason: 'prompt_input_exit' });
      await pollText(workbench.getStatusBarItem('gate')).toContain('Needs recovery');
    },
  );
});
