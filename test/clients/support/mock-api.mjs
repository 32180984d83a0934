import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { encodersByPathSuffix } from './protocols.mjs';

/** Serves the model APIs on loopback. `getReply(body)` returns a reply, or an HTTP `failure`. */
export async function startMockApi(getReply, port = 0) {
  const server = createServer(async (request, response) => {
    const path = request.url.split('?')[0];
    const [pathSuffix, encodeReply] =
      Object.entries(encodersByPathSuffix).find(([suffix]) => path.endsWith(suffix)) ?? [];
    if (request.method !== 'POST' || !encodeReply) {
      response.writeHead(404).end();
      return;
    }
    // A killed client can leave the request body incomplete.
    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const { failure, ...reply } = await getReply(body);
    const sendJson = (status, value, headers) =>
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
    if (failure) sendJson(failure.status, failure.body, failure.headers);
    else if (pathSuffix === ':generateContent') sendJson(200, encodeReply(reply, body)[0]);
    else
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(encodeReply(reply, body).map(formatServerSentEvent).join(''));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

function formatServerSentEvent(event) {
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}
