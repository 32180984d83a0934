// Streams for `git fast-import`, which writes 10,000 commits in the time that `git commit` takes for a hundred.
export const firstCommitSeconds = Date.UTC(2024, 0, 1) / 1000;
export const secondsPerCommit = 1800;

const formatData = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

function formatCommit({ branch, index, subject, files, from }) {
  return [
    `commit refs/heads/${branch}\n`,
    `committer Bench <bench@example.com> ${firstCommitSeconds + index * secondsPerCommit} +0000\n`,
    formatData(subject),
    from ? `from ${from}\n` : '',
    ...files.map(([path, text]) => `M 100644 inline ${path}\n${formatData(text)}`),
  ].join('');
}

export function generateBaseHistory(fileCount) {
  const files = Array.from({ length: fileCount }, (_, index) => [
    `lib/part-${Math.floor(index / 100)}/file-${index}.ts`,
    `export const value = ${index};\n`,
  ]);
  return formatCommit({ branch: 'main', index: 0, subject: 'Start the shop', files });
}

/** One commit for each step, which adds a line to the step's file. */
export function generateRunHistory(branch, baseSha, steps) {
  const contents = new Map();
  return steps
    .map(({ action, file, code }, index) => {
      contents.set(file, `${contents.get(file) ?? ''}export const step${code} = () => '${action}';\n`);
      const files = [[file, contents.get(file)]];
      return formatCommit({ branch, index: index + 1, subject: action, files, from: index === 0 && baseSha });
    })
    .join('');
}
