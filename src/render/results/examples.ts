export const planExample = `- [ ] Session 1 — A: extract the client
- [ ] Session 2 — B: retries

A: Extract the client
  A1: move the fetch calls to src/http/client.ts
B: Retries
  B1: add backoff`;

export const entryExample = `**State:** The client is extracted, and all callers use it.
**Done:**
- [x] A1: moved the fetch calls — 3f9c2ab
**Decisions:**
- No singleton — tests need their own instance.
**Deviations:**
**Next:**
- Start B1 with the timeout path.
**References:** src/http/client.ts::HttpClient`;

export const stateOutline = `**Plan:**

**Decisions and why:**

**Rejected approaches:**

**Open questions:**`;
