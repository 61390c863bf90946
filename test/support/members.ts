import { toPlain } from "../../src/cty/index.js";
import { parseManifest } from "../../src/manifest/index.js";
import { createMuxer } from "../../src/muxer/index.js";
import { emptyBlock, KINDS } from "../../src/schema/index.js";

/** A block from plain objects of attributes and nested blocks. */
export function block(attributes = {}, blocks = {}) {
  return { attributes: new Map(Object.entries(attributes)), blocks: new Map(Object.entries(blocks)) };
}

/**
 * A muxer over providers that only record their calls. Each is given as its names by kind, its `config` block and
 * an optional `answer(name)`; `settings` is its entry in the manifest, whose other keys are in `manifest`.
 */
export function fakeMuxer(providers, manifest = {}, options = {}) {
  const entries = Object.entries(providers).map(([key, { settings }]) => [key, { path: key, ...settings }]);
  const text = JSON.stringify(
    { name: "acme", version: "1.0.0", providers: Object.fromEntries(entries), ...manifest },
    null,
    2,
  );
  const parsed = parseManifest(text, "tfmux.yaml");
  const calls = [];
  const members = parsed.manifest.providers.map((entry) => {
    const { key } = entry;
    const { config = emptyBlock, answer, address = key, version = "1.0.0", ...names } = providers[key];
    const catalog = (kind) =>
      new Map((names[kind] ?? []).map((name) => [name, { version: 0, block: emptyBlock }]));
    const schema = {
      provider: { version: 0, block: config },
      identities: new Map(),
      capabilities: {},
      ...Object.fromEntries(KINDS.map((kind) => [kind, catalog(kind)])),
    };
    const provider = {
      schema: async () => schema,
      async call(name, request) {
        calls.push({ key, name, type: request.type, config: request.config && toPlain(request.config) });
        return { diagnostics: (await answer?.(name)) ?? [] };
      },
      stop: async () => void calls.push({ key, name: "stop" }),
      close: async () => {},
    };
    const release = { address: `example.com/acme/${address}`, version, fingerprint: key };
    return { key, release, schema, provider, configKey: entry.configKey ?? key, layers: entry };
  });
  return { calls, muxer: createMuxer({ ...parsed.manifest, members, locate: parsed.locate, ...options }) };
}
