import * as vscode from 'vscode';
import { replaceControlCharacters, toSingleLine, truncateText } from '../../common/strings';

// Escapes user-supplied text for each UI element that would otherwise interpret markup in it.

export function toRowText(text: string, maxLength = 200): string {
  return truncateText(replaceControlCharacters(toSingleLine(text.slice(0, maxLength * 2))), maxLength);
}

/** Strips Markdown for tree rows, which cannot render it. Keeps asterisks inside a word, path or glob. */
export function stripRowMarkup(text: string): string {
  return text
    .slice(0, 1000)
    .replace(/^\s*(?:#{1,6}|[-*>]) +/, '')
    .replace(/`([^`]+)`|(?<!\w)\[([^\]]+)\]\([^)]+\)|(?<![\w/*])\*\*([^*\s/][^*]*)\*\*/g, '$1$2$3');
}

/** Escapes `$(name)`, which the status bar, quick picks and codelenses render as an icon. */
export function escapeIcons(text: string, maxLength?: number): string {
  return toRowText(text, maxLength).replace(/\$(?=\([\w~-]+\))/g, '\\$');
}

/** Escapes `[text](command:…)`, which notifications and view messages render as a link. */
export function escapeLinks(text: string, maxLength = 1000): string {
  return truncateText(replaceControlCharacters(text), maxLength).replaceAll('](', ']\u200b(');
}

function escapeMarkdown(text: string, maxLength = 1500): string {
  return truncateText(replaceControlCharacters(text), maxLength)
    .replace(/[!-/:-@[-`{-~]/g, '\\$&')
    .replace(/\n\s*/g, '  \n');
}

/** Builds a tooltip with a bold `title` and optionally labelled `paragraphs`. Command links stay disabled. */
export function buildTooltip(
  title: string,
  ...paragraphs: (string | false | undefined | [label: string, text: string])[]
): vscode.MarkdownString {
  const rendered = paragraphs.flatMap((paragraph) => {
    if (!Array.isArray(paragraph)) return paragraph ? escapeMarkdown(paragraph) : [];
    return paragraph[1] ? `**${paragraph[0]}:** ${escapeMarkdown(paragraph[1])}` : [];
  });
  return new vscode.MarkdownString(
    [`**${escapeMarkdown(toRowText(title, 300) || 'Untitled')}**`, ...rendered].join('\n\n'),
  );
}

export function showNotification(message: string, ...buttons: string[]): Thenable<string | undefined> {
  // Without a button, only the first line of a notification shows.
  const visibleButtons = buttons.length === 0 && message.length > 60 ? ['OK'] : buttons;
  return vscode.window.showInformationMessage(escapeLinks(message), ...visibleButtons);
}

/** Shows a modal dialog. Resolves to the selected button, or undefined if it is dismissed. */
export function showModalPrompt<Button extends string>(
  question: string,
  detail: string,
  ...buttons: Button[]
): Thenable<Button | undefined> {
  return vscode.window.showInformationMessage(
    escapeLinks(question),
    { modal: true, detail: escapeLinks(detail, 3000) },
    ...buttons,
  );
}
