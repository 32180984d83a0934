/** Identifies the source code of this build. The bundler replaces the value. */
export const sourceStamp = 'unbundled';
