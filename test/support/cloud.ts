/** As much of HCP Terraform's API as an engine needs to read one workspace, which is set to run remotely. */
import { once } from "node:events";
import { createServer } from "node:http";

export async function serveCloud(state: string) {
  const requests: string[] = [];
  const workspace = {
    id: "ws-1",
    type: "workspaces",
    attributes: {
      name: "app",
      "execution-mode": "remote",
      operations: true,
      "terraform-version": "latest",
      permissions: { "can-queue-run": true, "can-queue-apply": true },
    },
  };
  const server = createServer(({ method, url = "" }, response) => {
    requests.push(`${method} ${url}`);
    const version = { "hosted-state-download-url": `${base}/state`, serial: 1, "resources-processed": true };
    const answers = [
      [
        /entitlement-set/,
        {
          data: {
            id: "org",
            type: "entitlement-sets",
            attributes: { operations: true, "state-storage": true },
          },
        },
      ],
      [/current-state-version$/, { data: { id: "sv-1", type: "state-versions", attributes: version } }],
      [/workspaces\/(app|ws-1)$/, { data: workspace }],
      [
        /workspaces(\?|$)/,
        { data: [workspace], meta: { pagination: { "current-page": 1, "total-pages": 1 } } },
      ],
      [/^\/state$/, JSON.parse(state)],
      [/ping/, {}],
    ] as const;
    const [, body] = (method === "GET" && answers.find(([pattern]) => pattern.test(url))) || [];
    response.writeHead(body ? 200 : 404, {
      "content-type": "application/vnd.api+json",
      "tfp-api-version": "2.6",
    });
    response.end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const base = `http://127.0.0.1:${server.address().port}`;
  const services = ["tfe.v2", "tfe.v2.1", "state.v2"]
    .map((name) => `"${name}" = "${base}/api/v2/"`)
    .join("\n");
  return {
    requests,
    /** For the CLI configuration, so that the engine looks nothing up. */
    config: `host "cloud.localhost" {\nservices = {\n${services}\n}\n}\ncredentials "cloud.localhost" {\ntoken = "t"\n}\n`,
    close: () => server.close(),
  };
}
