/** Returns the CRC-32 of `data` in hex. It detects corruption, not deliberate tampering. */
export function computeChecksum(data: string | Uint8Array): string {
  // Loaded on first use, since most hooks need none.
  return process.getBuiltinModule('node:zlib').crc32(data).toString(16).padStart(8, '0');
}
