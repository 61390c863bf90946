import { lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { snapshot } from "../../../test/support/estate.js";
import { tempFolder } from "../../../test/support/index.js";
import { createCopies } from "./copy.js";

test("a copy has the changes, reaches what lies around it, and never writes to the original", async () => {
  const real = tempFolder();
  const files = {
    "repo/main.tf": "a",
    "repo/out.zip": "z",
    "repo/terraform.tfstate.d/x/terraform.tfstate": "s",
    "repo/.terraform/big": "",
    "beside/m.tf": "m",
  };
  for (const [name, text] of Object.entries(files)) real.write(name, text);
  symlinkSync(real.path("repo/main.tf"), real.path("repo/link.tf"));
  symlinkSync(real.path("beside/m.tf"), real.path("repo/far.tf"));

  await createCopies({ folder: () => tempFolder().dir }, [real.path("repo")])(async (copy) => {
    const at = (name) => copy.path(real.path(name));
    const read = (...names) => names.map((name) => readFileSync(at(name), "utf8"));
    await copy.apply(
      new Map(["repo/main.tf", "beside/m.tf"].map((name) => [real.path(name), { content: "new" }])),
    );
    writeFileSync(at("repo/out.zip"), "rebuilt");
    expect(read("repo/main.tf", "repo/link.tf", "beside/m.tf", "repo/far.tf")).toEqual(Array(4).fill("new"));
    expect(lstatSync(at("repo/terraform.tfstate.d/x/terraform.tfstate")).isSymbolicLink()).toBe(true);
    expect(() => read("repo/.terraform/big")).toThrow("ENOENT");
    await copy.apply(new Map());
    expect(read("repo/main.tf", "beside/m.tf")).toEqual(["a", "m"]);
  });
  expect(snapshot(real.dir)).toEqual(files);
});
