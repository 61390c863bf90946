import { defineProvider, t } from "tfmux";

/** A provider that needs no account: each job records where the provider's configuration placed it. */
export default defineProvider({
  config: {
    region: t.string().required(),
    placement: t.block("single", { tier: t.string(), clusters: t.list(t.string()) }),
  },
  configure: ({ config: { region, placement } }) =>
    `${region}, ${placement?.tier ?? "no"} tier, on ${placement?.clusters?.join(" and ")}`,
}).resource("fleet_job", {
  schema: { id: t.string().computed(), name: t.string().required(), placed: t.string().computed() },
  create: ({ planned, client }) => ({ id: planned.name, placed: client }),
});
