import type { Token } from 'markdown-it';
import { replaceControlCharacters, truncateText } from '../../common/strings';
import type { Inline } from './messages';

/** Parses `text` as inline Markdown, and keeps at most `limit` characters of its text content. */
export type InlineReader = (text: string, limit: number) => Inline[];

const tags: Record<string, Exclude<Inline, string>['tag']> = {
  strong_open: 'strong',
  em_open: 'em',
  s_open: 's',
  link_open: 'a',
};
// Markup and URLs do not count towards `limit`, so this many extra characters are parsed.
const markupAllowance = 2000;

let reader: InlineReader | undefined;

export async function loadInlineReader(): Promise<InlineReader> {
  if (reader) return reader;
  const { default: MarkdownIt } = await import('markdown-it');
  const markdown = new MarkdownIt({ html: false });
  // Any other link, such as a `command:` URI, remains literal text.
  markdown.validateLink = (url) => /^https?:\/\//i.test(url);
  return (reader = (text, limit) =>
    buildInlineTree(markdown.parseInline(truncateText(text, limit + markupAllowance), {})[0]?.children ?? [], limit));
}

function buildInlineTree(tokens: readonly Token[], limit: number): Inline[] {
  const root: Inline[] = [];
  const stack = [root];
  let remaining = limit;
  for (const token of tokens) {
    const siblings = stack.at(-1) ?? root;
    const tag = tags[token.type];
    if (tag) {
      const children: Inline[] = [];
      siblings.push({ tag, children, ...(tag === 'a' && { href: String(token.attrGet('href')) }) });
      stack.push(children);
    } else if (token.nesting === -1) stack.pop();
    else {
      const text = getTokenText(token);
      siblings.push(createLeafNode(token, truncateText(text, Math.max(remaining, 1))));
      remaining -= text.length;
      if (remaining < 0) break;
    }
  }
  return root;
}

/** Control characters are replaced here, after the parser has decoded entities. */
function getTokenText(token: Token): string {
  if (token.type.endsWith('break')) return '\n';
  return replaceControlCharacters(token.type === 'image' ? token.content || 'image' : token.content);
}

/** An image is never loaded. It becomes a link. */
function createLeafNode(token: Token, text: string): Inline {
  if (token.type === 'image') return { tag: 'a', href: String(token.attrGet('src')), children: [text] };
  return token.type === 'code_inline' ? { tag: 'code', children: [text] } : text;
}
