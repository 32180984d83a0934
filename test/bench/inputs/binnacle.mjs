import { firstCommitSeconds, secondsPerCommit } from './history.mjs';
import { createTextGenerator } from './text-generator.mjs';

const toBlockCode = (index) =>
  (index >= 26 ? toBlockCode(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));

/** A step is one session with its block, commit and entry. A larger `count` does not change the earlier steps. */
export function generateSteps(seed, count) {
  const prose = createTextGenerator(seed);
  return Array.from({ length: count }, (_, index) => ({
    session: index + 1,
    code: toBlockCode(index),
    time: new Date((firstCommitSeconds + (index + 1) * secondsPerCommit) * 1000).toISOString().replace('.000', ''),
    topic: prose.topic(),
    action: prose.action(),
    file: prose.file(),
    decisions: Array.from({ length: 1 + prose.below(2) }, prose.decision),
    deviation: prose.below(4) === 0 ? `Had to ${prose.action()} first.` : 'ninguna',
    next: prose.action(),
  }));
}

function formatEntry({ session, code, time, topic, action, file, decisions, deviation, next }, sha) {
  return `## [S${session}] ${time.slice(0, 10)} — alcance: ${code}

**Estado al cierre:** The ${topic} works, and its tests pass.

**Hecho:**
- ${code}1: ${action} — ${sha}

**Decisiones:**
${decisions.map((decision) => `- ${decision}`).join('\n')}

**Desviaciones y sorpresas:**
- ${deviation}

**Siguiente:**
- Start to ${next}.

**Referencias:** ${file}::step${code}, ${sha}
`;
}

/** The first `shas.length` steps are closed. If that is all of `steps`, the status is ready-for-review. */
export function generateBinnacleText({ task, branch, worktree, baseSha, planFile, shas }, steps) {
  const closedCount = shas.length;
  const isInReview = closedCount === steps.length;
  const entries = shas.map((sha, index) => formatEntry(steps[index], sha)).reverse();
  const formatSession = ({ session, code, topic }) =>
    `- [${session <= closedCount ? 'x' : ' '}] Sesión ${session} — ${code}: ${topic}`;
  const textBeforeCursor = `---
task: ${task}
branch: ${branch}
worktree: ${worktree}
base_branch: main
base_sha: ${baseSha}
plan_path: ${planFile}
status: ${isInReview ? 'ready-for-review' : 'in-progress'}
current_session: ${isInReview ? 'R' : closedCount + 1} of ${steps.length}
read_until_line: CURSOR
last_updated: ${steps[closedCount - 1].time}
---

# Bitácora: ${task}

> Para retomar, ejecuta \`binnacle resume\`. Lo ya escrito bajo Entradas no se toca.

## Convenciones de ejecución

- Un commit por bloque.

## Plan de sesiones

${steps.map(formatSession).join('\n')}
- [ ] Sesión R — code review: a cargo del usuario

### Bloques

${steps.map(({ code, topic, action }) => `${code}: The ${topic}\n  ${code}1: ${action}`).join('\n')}

## Entradas
<!-- las entradas nuevas van aquí debajo -->

${entries[0]}`;
  return [textBeforeCursor.replace('CURSOR', textBeforeCursor.split('\n').length), ...entries.slice(1)].join('\n');
}
