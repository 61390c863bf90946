/** What each folder of `src` may import. Anything else, and any cycle, fails the build. */
const values = ["base", "cty", "schema"];
const providers = [...values, "shim", "muxer"];
const LAYERS = {
  base: [],
  cty: ["base"],
  schema: ["base", "cty"],
  objchange: values,
  naming: values,
  wire: ["base"],
  install: ["base"],
  shim: [...values, "wire"],
  muxer: [...values, "shim", "objchange"],
  upgrade: [...providers, "naming", "objchange"],
  lifecycle: [...providers, "objchange", "upgrade"],
  authoring: [...providers, "objchange"],
  compare: [...values, "naming", "shim"],
  manifest: [...values, "muxer", "install"],
  assembly: [...providers, "manifest", "install", "authoring"],
  pulumi: [...providers, "objchange", "naming", "wire", "upgrade", "lifecycle", "assembly"],
  opentofu: [...providers, "objchange", "wire", "upgrade", "lifecycle", "assembly"],
  rehearsal: [
    ...providers,
    "objchange",
    "naming",
    "wire",
    "upgrade",
    "lifecycle",
    "compare",
    "manifest",
    "install",
    "assembly",
    "pulumi",
    "opentofu",
    "packaging",
  ],
  packaging: [...providers, "install", "assembly", "pulumi", "opentofu"],
  testing: [...values, "wire", "naming", "opentofu"],
};

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) => ({
      name: `${layer}-layer`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: "^src/", pathNot: `^src/(${[layer, ...allowed].join("|")})/` },
    })),
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
    {
      name: "source-stands-alone",
      severity: "error",
      from: { path: "^src/" },
      to: { path: "^(test|tools|scripts|bench|soak)/" },
    },
    {
      name: "no-io-in-pure-layers",
      severity: "error",
      from: { path: "^src/(cty|schema|objchange|naming)/" },
      to: { dependencyTypes: ["core"] },
    },
  ],
  options: {
    exclude: "\\.test\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
