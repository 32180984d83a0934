const verbs = 'add cache extract validate rename split retry migrate index batch log remove guard stream'.split(' ');
const adjectives = 'pending stale nested signed partial regional expired shared draft failed monthly guest'.split(' ');
const nouns = 'order invoice refund session webhook coupon parcel ledger basket token price receipt'.split(' ');
const components = 'client handler queue schema parser worker cache router report store'.split(' ');
const reasons = [
  'the provider rejects duplicates',
  'tests need their own instance',
  'it doubled the time of a checkout',
  'old clients still send the field',
  'the table is too large to lock',
  'a timeout would hide the cause',
];

/** Returns generators of pseudo-random text about a fictional shop. The output is deterministic for a `seed`. */
export function createTextGenerator(seed) {
  let state = [...String(seed)].reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0), 7);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pickRandom = (list) => list[below(list.length)];
  const topic = () => `${pickRandom(adjectives)} ${pickRandom(nouns)} ${pickRandom(components)}`;
  const action = () => `${pickRandom(verbs)} the ${topic()}`;
  const decision = () => `Do not ${action()} — ${pickRandom(reasons)}.`;
  const file = () => `src/${pickRandom(nouns)}/${pickRandom(adjectives)}-${pickRandom(components)}.ts`;
  const paragraph = (sentenceCount) => Array.from({ length: sentenceCount }, decision).join(' ');
  return { below, topic, action, decision, file, paragraph };
}
