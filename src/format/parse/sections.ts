import { foldCaseAndAccents } from '../../common/strings';
import { formatPrefixedProse } from '../edit/escaping';
import type { Item, SectionName, Sections } from '../model';

export const spanishLabels: Record<SectionName, string> = {
  state: 'Estado al cierre',
  done: 'Hecho',
  decisions: 'Decisiones',
  deviations: 'Desviaciones y sorpresas',
  next: 'Siguiente',
  references: 'Referencias',
};

export const englishLabels: Record<SectionName, string> = {
  state: 'State',
  done: 'Done',
  decisions: 'Decisions',
  deviations: 'Deviations',
  next: 'Next',
  references: 'References',
};

const sectionByLabel = new Map<string, SectionName>([
  ...[spanishLabels, englishLabels].flatMap((labels) =>
    Object.entries(labels).map(([name, label]) => [label.toLowerCase(), name as SectionName] as const),
  ),
  ['estado', 'state'],
  ['commits', 'done'],
  ['completed', 'done'],
  ['desviaciones', 'deviations'],
  ['deviations and surprises', 'deviations'],
  ['next step', 'next'],
  ['next steps', 'next'],
]);

const labelLine =
  /^(?:(?:[-*]\s)?(?:\*\*|__)([^*_:：]{4,50})(?:[:：]\s?(?:\*\*|__)|(?:\*\*|__)(?:\s?[:：])?)\s*|#{1,6}\s+\*{0,2}([^*:：]{4,50})[*:：\s]*$|([A-Z][a-z ]{3,29})[:：]\s*$)/;

/** Parses the section label that starts `line`. It may have an emoji or a note, as in `**✅ Hecho (commits):**`. */
export function parseSectionLabel(line: string): { name: SectionName; rest: string } | undefined {
  const match = labelLine.exec(line);
  if (!match) return undefined;
  const label = (match[1] ?? match[2] ?? match[3] ?? '').toLowerCase();
  const name =
    sectionByLabel.get(label) ??
    sectionByLabel.get(
      foldCaseAndAccents(label)
        .replace(/\(.*/, '')
        .replace(/[^a-z]+/g, ' ')
        .trim(),
    );
  // In a list item, a bold word without a colon is not a label.
  const isListItem = /^[-*]\s/.test(line) && !/[:：]/.test(match[0]);
  return name && !isListItem ? { name, rest: line.slice(match[0].length) } : undefined;
}

export function getItemTexts(items: readonly Item[]): string[] {
  return items.map(({ text }) => text);
}

export function getStateText(sections: Pick<Sections, 'state'>): string {
  return getItemTexts(sections.state).join('\n\n');
}

export function formatBulletLines(texts: readonly string[]): string[] {
  return texts.flatMap((text) => formatPrefixedProse('-', text, '  '));
}
