import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { Script } from 'node:vm';

// Compilation is a third of a command's run time, and Node 20 has no compile cache. Load time grows with cache size, so
// each command caches only the functions that it has called, and refreshes its cache at increasing intervals.

/** The subdirectory of `dist` for V8 code caches. They are created on first use, and never copied or shipped. */
export const codeCacheDirectory = '.compiled';

// V8 rejects code that was compiled by another version, or under other flags.
const flags = process.execArgv.join() + (process.env.NODE_OPTIONS ?? '');
const runtime = [process.versions.v8, process.arch, flags.length].join('-');
const maxRefreshIntervalMs = 10 * 60_000;
const exportsByFile = new Map<string, unknown>();

interface CacheEntry {
  data: Buffer;
  createdAt: number;
  updatedAt: number;
}

/** `require` for Binnacle's bundles. Uses the V8 code cache of a previous run with the same `cacheKey`, if any. */
export function loadBundle(
  dist: string,
  file: string,
  cacheKey = '',
  hostModules: Record<string, unknown> = {},
): unknown {
  if (exportsByFile.has(file)) return exportsByFile.get(file);
  const cacheFile = join(dist, codeCacheDirectory, `${basename(file)}-${cacheKey}-${runtime}`);
  // V8 checks only the source's length, so the cache header stores the source's size, mtime and inode.
  const { size, mtimeMs, ino } = statSync(file);
  const sourceSignature = `${size} ${mtimeMs} ${ino}`;
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(file, 'utf8')}\n})`;
  const cached = readCache(cacheFile, sourceSignature);
  const script = new Script(source, { filename: file, cachedData: cached?.data });
  const accepted = script.cachedDataRejected ? undefined : cached;
  // Write only on exit code 0, so that a mistyped command creates no cache file.
  if (!accepted || isRefreshDue(accepted))
    process.once('exit', (code) => code === 0 && writeCache(cacheFile, sourceSignature, script, accepted?.createdAt));

  const module = { exports: {} };
  const requireModule = (name: string): unknown =>
    name.startsWith('.')
      ? loadBundle(dist, resolve(dirname(file), name))
      : (hostModules[name] ?? process.getBuiltinModule(name));
  (script.runInThisContext() as (...args: unknown[]) => void)(
    module.exports,
    requireModule,
    module,
    file,
    dirname(file),
  );
  exportsByFile.set(file, module.exports);
  return module.exports;
}

function isRefreshDue({ createdAt, updatedAt }: CacheEntry): boolean {
  return Math.abs(Date.now() - updatedAt) > Math.min(8 * (updatedAt - createdAt), maxRefreshIntervalMs);
}

/** V8 crashes on corrupt data. The data is stored twice, because comparing is faster than any available checksum. */
function readCache(cacheFile: string, sourceSignature: string): CacheEntry | undefined {
  try {
    const stored = readFileSync(cacheFile);
    const start = stored.indexOf('\n') + 1;
    const [storedSignature, createdAt, updatedAt] = stored.toString('latin1', 0, start).split(',');
    const middle = (stored.length + start) / 2;
    const data = stored.subarray(start, middle);
    const isValid = storedSignature === sourceSignature && data.equals(stored.subarray(middle));
    return isValid ? { data, createdAt: Number(createdAt), updatedAt: Number(updatedAt) } : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(cacheFile: string, sourceSignature: string, script: Script, createdAt = Date.now()): void {
  const temporaryPath = `${cacheFile}.${process.pid}`;
  try {
    if (!existsSync(dirname(cacheFile))) mkdirSync(dirname(cacheFile));
    accessSync(dirname(cacheFile), constants.W_OK);
    const data = script.createCachedData();
    writeFileSync(
      temporaryPath,
      Buffer.concat([Buffer.from(`${sourceSignature},${createdAt},${Date.now()}\n`), data, data]),
    );
    renameSync(temporaryPath, cacheFile);
  } catch {
    // The cache is optional: a read-only installation only starts more slowly.
    if (existsSync(temporaryPath)) rmSync(temporaryPath);
  }
}
