const maxSummaryLength = 1000;
const summaryLabel = /^(?:summary|overview|context|goals?|purpose|objectives?|why|resumen|contexto|objetivos?)$/i;

/**
 * Returns the opening paragraph of `plan`: the first one before any section, or the first of a leading section that is
 * labelled as a summary. Returns undefined if any other section, a list or a code block comes first.
 */
export async function findPlanSummary(plan: string): Promise<string | undefined> {
  const { default: MarkdownIt } = await import('markdown-it');
  const body = plan.replaceAll('\r', '').replace(/^\ufeff?(?:---\n[^]*?\n---\n)?/, '');
  const tokens = new MarkdownIt({ html: true }).parse(body, {});
  let hasTitle = false;
  for (const [index, { type, tag, level }] of tokens.entries()) {
    if (level > 0) continue;
    const text = tokens[index + 1]?.content ?? '';
    if (type === 'heading_open') {
      if ((hasTitle || tag !== 'h1') && !isSummaryLabel(text)) return undefined;
      hasTitle = true;
    } else if (type === 'paragraph_open') {
      const label = /^(?:[*_]{2}([^*_\n]+)[*_]{2}|([^\n:.]{1,30}):)/.exec(text);
      const isSentence = /[.。]$/.test(text);
      const isLabelOnly = label?.[0].length === text.replace(/:$/, '').length || label?.[0] === text;
      if (label && !isSummaryLabel(label[1] ?? label[2] ?? '') && (isSentence || isLabelOnly)) return undefined;
      if (isSentence) return text.length <= maxSummaryLength ? text : undefined;
    } else if (/^(?:\w+_list_open|table_open|fence|code_block)$/.test(type)) return undefined;
  }
  return undefined;
}

function isSummaryLabel(text: string): boolean {
  return summaryLabel.test(text.replace(/^\P{L}+|\P{L}+$/gu, ''));
}
