import { defineProvider, t } from "tfmux";
import { connect, type Settings } from "./desk.js";

const priority = t.string().oneOf("low", "normal", "high");
const settingsOf = ({ seats, priority, email, webhook }: Settings) => ({ seats, priority, email, webhook });

export default defineProvider({
  config: {
    url: t.string().default("http://127.0.0.1:8377"),
    api_token: t.string().required().sensitive(),
  },
  configure: ({ config }) => connect(config.url, config.api_token),
})
  .resource("tickets_queue", {
    description: "A queue of tickets.",
    schema: {
      id: t.string().computed(),
      name: t
        .string()
        .required()
        .forceNew()
        .length({ max: 40 })
        .pattern(/^[\w-]+$/, "Use letters, digits, _ and - only")
        .equivalent((a, b) => a.toLowerCase() === b.toLowerCase()),
      seats: t.number().default(5).range({ min: 1, max: 100 }),
      priority: priority.default("normal"),
      email: t.string().exactlyOneOf("webhook").describe("Where new tickets are announced."),
      webhook: t.string().sensitive(),
      revision: t.number().recomputed(),
    },
    // Release 1 had `size: "5 seats"`.
    version: 1,
    upgrade: { 0: (old) => ({ ...old, seats: Number.parseInt(String(old.size), 10) }) },
    timeouts: { create: "5m", read: "1m", update: "1m", delete: "1m" },

    async create({ config, client, signal, save }) {
      const { id, revision } = await client.create({ name: config.name, ...settingsOf(config) }, signal);
      // The queue exists from here on, so it must be in the state even if the wait fails.
      save({ id, revision });
      await client.waitUntilReady(id, signal);
      return { id, revision };
    },
    async read({ state, client, signal }) {
      const queue = await client.get(state.id, signal);
      return queue && { name: queue.name, revision: queue.revision, ...settingsOf(queue) };
    },
    async update({ prior, config, client, signal }) {
      const { revision } = await client.update(prior.id, settingsOf(config), signal);
      return { revision };
    },
    delete: ({ state, client, signal }) => client.delete(state.id, signal),
    import: ({ id }) => ({ id }),
  })
  .dataSource("tickets_queues", {
    description: "The names of the queues that have a priority.",
    schema: { priority: priority.required(), names: t.list(t.string()).computed() },
    async read({ config, client, signal }) {
      const queues = await client.list(signal);
      return { names: queues.filter((queue) => queue.priority === config.priority).map(({ name }) => name) };
    },
  });
