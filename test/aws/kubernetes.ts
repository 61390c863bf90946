/** As much of the Kubernetes API as helm needs for a chart with no objects: discovery, and secrets for its releases. */
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const DISCOVERY = {
  "/version": { major: "1", minor: "30", gitVersion: "v1.30.0" },
  "/api": { kind: "APIVersions", versions: ["v1"] },
  "/apis": { kind: "APIGroupList", groups: [] },
  "/api/v1": {
    kind: "APIResourceList",
    groupVersion: "v1",
    resources: [
      { name: "secrets", kind: "Secret", namespaced: true, verbs: ["get", "list", "create", "update"] },
    ],
  },
};

export async function startKubernetes() {
  const [secrets, writes] = [new Map(), []];
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://host");
    const answer = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const [isSecrets, name] = /\/secrets(?:\/(.+))?$/.exec(pathname) ?? [];
    if (request.method !== "GET") {
      writes.push(`${request.method} ${pathname}`);
      const secret = JSON.parse(await text(request));
      secrets.set(secret.metadata.name, secret);
      return answer(200, secret);
    }
    const wanted = (searchParams.get("labelSelector") ?? "").split(",").map((pair) => pair.split("="));
    const items = [...secrets.values()].filter(({ metadata }) =>
      wanted.every(([key, value]) => metadata.labels[key] === value),
    );
    const found =
      isSecrets && !name
        ? { kind: "SecretList", apiVersion: "v1", items }
        : (secrets.get(name) ?? DISCOVERY[pathname]);
    return found
      ? answer(200, found)
      : answer(404, { kind: "Status", apiVersion: "v1", status: "Failure", reason: "NotFound", code: 404 });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    writes,
    close: () => server.close().closeAllConnections(),
  };
}
