import { join } from 'node:path';
import { expect, it } from 'vitest';
import { TestRepo } from '../../support/repo';

const tasks =
  '# Gift cards\r\n\r\n## Schema\r\n- [x] T001 Add the table\r\n## API\r\n- [ ] T002 Redeem a card\r\n- [~] T003 Show the balance\r\n';
const listSubtaskTexts = ({ blocks }) => blocks.flatMap(({ subtasks }) => subtasks.map(({ text }) => text));

it('plan works outside a repo, and its output is a valid draft for open', () => {
  const directory = TestRepo.createDirectory();
  directory.write('tasks.md', tasks);
  const draft = directory.runExpectingSuccess(['plan', 'tasks.md']);
  expect(draft).toContain('1 ticked item');
  expect(listSubtaskTexts(TestRepo.create().open(draft).status())).toEqual([
    'T002 Redeem a card',
    'T003 Show the balance',
  ]);
  expect(directory.runExpectingJsonError(['plan', '-'], 'Only prose.').code).toBe('invalid-draft');
});

it('open --from uses the file’s title, open tasks and path, and reports the skipped items', () => {
  const repo = TestRepo.create();
  repo.commit('Plan', 'specs/tasks.md', tasks);
  expect(repo.at('specs').runExpectingSuccess(['open', '--from', 'tasks.md'])).toContain('1 ticked item');
  const status = repo.json(['status', '--run', 'feat/gift-cards']);
  expect(status).toMatchObject({ task: 'Gift cards', planPath: join(status.worktree, 'specs/tasks.md'), problems: [] });
  expect(listSubtaskTexts(status)).toHaveLength(2);
  repo.write('done.md', '- [x] All of it');
  expect(['done.md', 'absent.md'].map((file) => repo.runExpectingJsonError(['open', '--from', file]).code)).toEqual([
    'nothing-to-do',
    'not-found',
  ]);
});

it('a draft of plain lines gives one subtask per line', () => {
  expect(listSubtaskTexts(TestRepo.create().open('add the table\nredeem a card\n').status())).toEqual([
    'add the table',
    'redeem a card',
  ]);
});
