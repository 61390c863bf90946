import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { defineProvider, t } from "tfmux";

const name = t
  .string()
  .required()
  .check((text) => (/^[\w-]+$/.test(text) ? undefined : "Use letters, digits, _ and - only"));

export default defineProvider({
  config: { folder: t.string().default(".").describe("Where the notes are kept.") },
  async configure({ config }) {
    await mkdir(config.folder, { recursive: true });
    return { pathOf: (note: string) => join(config.folder, `${note}.txt`) };
  },
})
  .resource("notes_note", {
    description: "A text file.",
    schema: {
      id: t.string().computed(),
      title: name.forceNew(),
      text: t.string().default(""),
      bytes: t.number().recomputed(),
    },
    async create({ config, client }) {
      await writeFile(client.pathOf(config.title), config.text, { flag: "wx" });
      return { id: config.title, bytes: Buffer.byteLength(config.text) };
    },
    async read({ state, client }) {
      if (!existsSync(client.pathOf(state.id))) return null;
      const text = await readFile(client.pathOf(state.id), "utf8");
      return { title: state.id, text, bytes: Buffer.byteLength(text) };
    },
    async update({ config, client }) {
      await writeFile(client.pathOf(config.title), config.text);
      return { bytes: Buffer.byteLength(config.text) };
    },
    delete: ({ state, client }) => rm(client.pathOf(state.id), { force: true }),
    import: ({ id }) => ({ id }),
  })
  .dataSource("notes_lookup", {
    schema: { title: name, exists: t.bool().computed() },
    read: ({ config, client }) => ({ exists: existsSync(client.pathOf(config.title)) }),
  });
