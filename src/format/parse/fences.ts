const fenceMarker = /^\s*(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;

interface FenceMarker {
  index: number;
  fence: string;
  isBare: boolean;
}

export function isFenceMarker(line: string): boolean {
  return fenceMarker.test(line);
}

/**
 * Returns a mask, by line index, of the lines in closed code fences. If a fence is unclosed, pairs that span a
 * `barrier` line are ignored too, because the unclosed fence may have been paired with a later fence's marker.
 */
export function computeFenceMask(lines: readonly string[], barrier?: RegExp): Uint8Array {
  const markers: FenceMarker[] = [];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const match = (line.includes('```') || line.includes('~~~')) && fenceMarker.exec(line);
    if (match) markers.push({ index, fence: match[1] ?? '', isBare: !match[2]?.trim() });
  }

  const fenced = new Uint8Array(lines.length);
  if (markFencePairs(markers, fenced) || !barrier) return fenced;

  fenced.fill(0);
  let group: FenceMarker[] = [];
  for (const marker of markers) {
    if (lines.slice(group.at(-1)?.index ?? marker.index, marker.index).some((line) => barrier.test(line))) {
      markFencePairs(group, fenced);
      group = [];
    }
    group.push(marker);
  }
  markFencePairs(group, fenced);
  return fenced;
}

/** Returns whether every fence was closed. */
function markFencePairs(markers: readonly FenceMarker[], fenced: Uint8Array): boolean {
  let openMarker: FenceMarker | undefined;
  let allClosed = true;
  for (const marker of markers) {
    if (!openMarker) {
      openMarker = marker;
    } else if (marker.fence.startsWith(openMarker.fence)) {
      if (marker.isBare) fenced.fill(1, openMarker.index, marker.index + 1);
      else allClosed = false;
      openMarker = marker.isBare ? undefined : marker;
    }
  }
  return allClosed && !openMarker;
}
