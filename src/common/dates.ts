export function formatUtcTimestamp(date = new Date()): string {
  return `${date.toISOString().slice(0, 19)}Z`;
}

/** Formats `date` in local time, as in `2027-01-31 09:05`. */
export function formatLocalMinute(date = new Date()): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

export function formatLocalDate(date = new Date()): string {
  return formatLocalMinute(date).slice(0, 10);
}

/** Formats `time` (epoch milliseconds) relative to now, as in `5 min ago`. */
export function formatTimeAgo(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}
