import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

/** A REST collection on loopback, for the restapi provider. Objects choose their own `id`. */
export async function startRestServer() {
  const objects = new Map<string, string>();
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const path = request.method === "POST" ? `${request.url}/${JSON.parse(body).id}` : String(request.url);
    if (request.method === "POST" || request.method === "PUT") objects.set(path, body);
    response.writeHead(objects.has(path) ? 200 : 404, { "content-type": "application/json" });
    response.end(objects.get(path));
    if (request.method === "DELETE") objects.delete(path);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    uri: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    objects,
    close: () => server.close(),
  };
}
