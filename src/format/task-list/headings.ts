import { foldCaseAndAccents } from '../../common/strings';
import { hasUnfinishedClause } from '../stored/word-lists';

// Classifies sections by heading. Only steps without a checkbox need this: a checkbox is a task in any section.

/** A `step` has a keyword and a number, as in `Task 2`. A `phase` is a step whose bullets are steps. */
export type HeadingRole =
  'step' | 'phase' | 'numbered' | 'work' | 'files' | 'check' | 'finished' | 'background' | 'other';

const stepName =
  /^(?:(?:step|task|change|fix|commit|pr|paso|tarea|passo|tarefa|tache|schritt|aufgabe|шаг|задача|步骤|任务|ステップ|タスク|手順)\s?#?\d|第[\d一二三四五六七八九十]{1,3}步|t-?\d{1,4}\b)/;
const phaseName =
  /^(?:(?:phase|stage|part|milestone|sprint|session|chunk|week|day|fase|etapa|etape|sesion|этап|фаза|阶段|フェーズ)\s?(?:[\d一二三四五六七八九十]|[a-z]\b)|第[\d一二三四五六七八九十]{1,3}阶段|\d{1,2}단계)/;
const numberPrefix = /^(?:\d{1,3}(?:\.\d{1,3})*[a-z]?(?:[.):、．]\s*|\s+)|[a-z][.)]\s+)/;

const qualifier =
  '(?:(?:the|open|key|main|design|technical|proposed|recommended|detailed|expected|potential|additional|important|required|code|' +
  'data|user|next|remaining|implementation|execution|manual|automated|visual|final|unit|integration) )?';
const createHeadingPattern = (words: string): RegExp =>
  new RegExp(`^${qualifier}(?:${words})(?:$| ?[(:：/—–]| (?:-|and|&|y) )`);
const taskListTerms =
  'steps|tasks?(?: list)?|to-? ?dos?(?: list)?|changes(?: required| needed)?|implementation(?: plan)?|plan|fix(?:es)?|work|phases|' +
  'pasos|tareas|cambios|implementacion|шаги|задачи|изменения|步骤|任务|实施步骤|实现步骤|実装計画|実装手順|変更内容';
const taskListPattern = createHeadingPattern(taskListTerms);
const rolePatterns: [HeadingRole, RegExp][] = [
  ['finished', /^(?:done|completed?|finished|already done|hecho|completado|готово|已完成|完了)$/],
  ['background', /^(?:what|files)\b.*\bnot\b|^not (?:in scope|doing)|^why\b|^before (?:you |we )?(?:start|begin)/],
  [
    'check',
    createHeadingPattern(
      'verif(?:y|ications?|icacion)(?: steps| plan| checklist)?|validation|acceptance|(?:acceptance|success) criteria|definition of done|' +
        'how to (?:test|verify)|test(?:s|ing)?(?: plan| strategy| checklist)?|pruebas|проверка|验证|検証',
    ),
  ],
  [
    'files',
    createHeadingPattern(
      'files(?: to [a-z]+| changed| modified| affected)?|(?:critical|new|modified|affected) files|file changes',
    ),
  ],
  [
    'background',
    createHeadingPattern(
      'context|background|overview|summary|goals?|non-goals|objectives?|motivation|purpose|reasons|problems?(?: statement)?|root causes?|analysis|findings|' +
        '(?:current|existing) [a-z]+|requirements|pre-?requisites|preconditions|assumptions|constraints|decisions?|rationale|alternatives(?: considered)?|options|trade-?offs|' +
        'risks?(?: assessment| areas)?|questions|notes?|references|resources|(?:out of|not in) scope|edge cases|considerations|benefits|dependencies|' +
        'rollback(?: plan| strategy)?|outcomes?|results?|(?:table of )?contents|architecture|flow|' +
        'contexto|resumen|objetivos?|riesgos|notas|контекст|цель|риски|背景|概述|目标|风险|概要|目的',
    ),
  ],
  ['work', createHeadingPattern(`${taskListTerms}|implementation (?:details|order)|approach|solution|backlog|roadmap`)],
];

export function classifyHeading(heading: string, isInWork = false): HeadingRole {
  const normalized = normalizeHeading(heading);
  if (stepName.test(normalized)) return 'step';
  if (phaseName.test(normalized)) return 'phase';
  const unnumbered = normalized.replace(numberPrefix, '');
  const role = rolePatterns.find(([, pattern]) => pattern.test(unnumbered))?.[0];
  if (unnumbered === normalized) return role ?? 'other';
  // "2. Dependencies" is a background section at the top level, but a step inside a work section.
  return role && !isInWork ? role : 'numbered';
}

export function hasStepName(text: string): boolean {
  return stepName.test(normalizeHeading(text));
}

/** Returns true if `heading` introduces a task list. `Approach` and `Next steps` only comment on another list. */
export function isTaskListHeading(heading: string): boolean {
  const normalized = normalizeHeading(heading).replace(numberPrefix, '');
  return taskListPattern.test(normalized) && !normalized.startsWith('next ');
}

/** Returns a key that matches two references to one step: a name such as `task 2`, or else the normalized text. */
export function getStepKey(text: string): string {
  const normalized = normalizeHeading(text);
  const name = stepName.exec(normalized) ?? phaseName.exec(normalized);
  return name
    ? name[0] + (/^\d*(?:\.\d+)*[a-z]?\b/.exec(normalized.slice(name[0].length))?.[0] ?? '')
    : normalized.replace(numberPrefix, '');
}

const changeVerbPattern =
  /^(?:add|build|change|convert|create|define|delete|document|drop|extend|extract|fix|implement|make|migrate|modify|move|refactor|remove|rename|replace|rewrite|set up|split|update|upgrade|wire|wrap|write) /;

export function hasChangeVerb(text: string): boolean {
  return changeVerbPattern.test(normalizeHeading(text));
}

function normalizeHeading(text: string): string {
  const plain = foldCaseAndAccents(text.slice(0, 100))
    .normalize()
    .replace(/[*_`~]/g, '');
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N})])?/u.exec(plain)?.[0] ?? '';
}

/** Returns true if a step without a checkbox is marked as open. A symbol in mid-sentence is content, not a marker. */
export function hasOpenMarker(text: string): boolean {
  return (
    /^(?:[\d.)]{1,9} )?\**[❌✗✘⏳🚧⬜☐]/u.test(text) ||
    /(?:[❌✗✘⏳🚧⬜☐]\ufe0f?|\[ \])\**(?:$| ?[(:—–-])|[(—–-] ?(?:[❌✗✘⏳🚧]|(?:still )?missing(?:\)|$))/u.test(text) ||
    hasUnfinishedClause(text)
  );
}

/** Returns true if a step without a checkbox is marked as done. */
export function hasDoneMarker(text: string): boolean {
  return (
    /^(?:[\d.)]{1,9} )?(?:[✅✓✔]|\[done\]|~~[^~]+~~$)/iu.test(text) ||
    /(?:[✅✓✔]\ufe0f?(?: ?(?:done|completed?))?|[([](?:done|completed?)[)\]])\**$/iu.test(text.slice(-30))
  );
}
