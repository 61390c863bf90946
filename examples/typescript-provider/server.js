// A help desk's API, with the habits of a real one: it pages, creates slowly, lowers the case of names, and fails
// every fourth request, sometimes after doing the work. Run it with: node server.js
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const PAGE = 2;

export async function startDesk({ port = 0, token = "demo-token", createMs = 300 } = {}) {
  const queues = new Map();
  const createdBy = new Map();
  let requests = 0;

  const shown = ({ readyAt, ...queue }) => ({ ...queue, ready: Date.now() >= readyAt });

  function answer(method, { pathname, searchParams }, key, body) {
    const id = pathname.split("/")[2];
    if (!id && method === "GET") {
      const start = Number(searchParams.get("cursor"));
      const next = start + PAGE < queues.size ? String(start + PAGE) : undefined;
      return [200, { queues: [...queues.values()].slice(start, start + PAGE).map(shown), next }];
    }
    if (!id) {
      if (createdBy.has(key)) return [202, shown(createdBy.get(key))];
      const name = body.name.toLowerCase();
      if ([...queues.values()].some((queue) => queue.name === name))
        return [409, { error: `${name} exists` }];
      const queue = {
        ...body,
        name,
        id: `q-${createdBy.size + 1}`,
        revision: 1,
        readyAt: Date.now() + createMs,
      };
      queues.set(queue.id, queue);
      createdBy.set(key, queue);
      return [202, shown(queue)];
    }
    const queue = queues.get(id);
    if (!queue) return [404, { error: "no such queue" }];
    if (method === "PATCH") Object.assign(queue, body, { revision: queue.revision + 1 });
    if (method === "DELETE") queues.delete(id);
    return [200, shown(queue)];
  }

  const server = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const body = method === "POST" || method === "PATCH" ? await json(request) : undefined;
    const work = () => answer(method, new URL(url, "http://desk"), headers["idempotency-key"], body);
    let [status, result] = [503, { error: "try again" }];
    if (headers.authorization !== `Bearer ${token}`) [status, result] = [401, { error: "wrong token" }];
    else if (++requests % 4 !== 0) [status, result] = work();
    else if (requests % 8 === 0) work();
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(result));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, token, queues, close: () => server.close() };
}

if (process.argv[1] === import.meta.filename)
  console.log(`Listening at ${(await startDesk({ port: 8377 })).url}`);
