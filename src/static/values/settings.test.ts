import { expect, test } from "vitest";
import { schemaOf, secret, toData, toProperty } from "../../../test/support/static-front.js";
import { translateSettings } from "./settings.js";

const role = { roleArn: { terraform: "role_arn" } };
const OLD = {
  assumeRole: { terraform: "assume_role", fields: role },
  region: {},
  user: {},
  legacy: { type: "boolean" },
  host: {},
};
const NEW = {
  assumeRoles: { terraform: "assume_role", list: { ...role, tag: {} } },
  region: {},
  login: {},
  retries: { type: "integer", default: 3 },
};
const [DEV, PROD] = [{ roleArn: "dev" }, { roleArn: "prod" }];

function translate(given, { config, renamed } = {}, [from, to] = [NEW, OLD]) {
  const party = (settings) => ({ version: "1.0.0", settings: schemaOf({ settings }).settings });
  const overrides = { entry: "old", config: JSON.stringify(config), renamed };
  const { settings, refusals } = translateSettings(toProperty(given), party(from), party(to), overrides);
  return refusals.length > 0 ? refusals.join("\n") : toData(settings);
}

test.each([
  [
    "a list of one becomes the one",
    { assumeRoles: [DEV], region: "r" },
    {},
    { assumeRole: DEV, region: "r" },
  ],
  ["JSON text stays text", { assumeRoles: JSON.stringify([DEV]) }, {}, { assumeRole: JSON.stringify(DEV) }],
  [
    "a secret stays secret",
    { assumeRoles: secret(JSON.stringify([DEV])) },
    {},
    { assumeRole: { secret: JSON.stringify(DEV) } },
  ],
  ["an empty list is unset", { assumeRoles: "[]" }, {}, {}],
  ["text that looks like JSON is left alone", { region: "[1]" }, {}, { region: "[1]" }],
  ["the SDK's default for a setting that is new is left out", { retries: "3" }, {}, {}],
  [
    "a literal that is the stack's value",
    { assumeRoles: [DEV] },
    { config: { assumeRoles: null, assumeRole: DEV } },
    { assumeRole: DEV },
  ],
  [
    "a null does not drop what the release can take",
    { assumeRoles: [DEV] },
    { config: { assumeRoles: null } },
    { assumeRole: DEV },
  ],
  [
    "a null drops what it cannot",
    { retries: "9" },
    { config: { retries: null, legacy: true } },
    { legacy: "true" },
  ],
  ["a setting that no stack can say", {}, { config: { host: "h" } }, { host: "h" }],
  ["a renamed setting", { login: "dev" }, { renamed: { user: "login" } }, { user: "dev" }],
  [
    "a literal in the place of an equal setting",
    { login: "dev" },
    { config: { login: null, user: "dev" } },
    { user: "dev" },
  ],
])("%s", (_, given, overrides, expected) => {
  expect(translate(given, overrides)).toEqual(expected);
});

test("one becomes a list for a newer release", () => {
  expect(translate({ assumeRole: DEV }, {}, [OLD, NEW])).toEqual({ assumeRoles: [DEV] });
});

test.each([
  [
    { assumeRoles: [DEV] },
    { assumeRoles: null, assumeRole: PROD },
    /assumeRole is not this stack's assumeRoles. Remove `assumeRole`/,
  ],
  [{}, { assumeRoles: null, assumeRole: PROD }, /assumeRole is not this stack's/],
  [{ region: "dev" }, { region: null }, /region is not this stack's/],
  [{ login: "dev" }, { login: null, user: "prod" }, /`renamed: { user: login }`/],
  [{}, { login: null, user: "prod" }, /`renamed: { user: login }`/],
  [{ login: "dev" }, { user: "prod" }, /no setting login.*`config: { login: null }`/],
  [{ assumeRoles: [DEV, PROD] }, undefined, /takes one assumeRoles, and this stack has 2/],
  [{ assumeRoles: [{ ...DEV, tag: "dev" }] }, undefined, /no setting assumeRoles.tag/],
  [{ assumeRoles: [{ dev: "x" }] }, undefined, /for a key of assumeRoles/],
  [{ assumeRoles: [DEV], assumeRole: PROD }, undefined, /sets both/],
  [{}, { typo: "prod" }, /no setting typo/],
])("the settings %j under the manifest's %j are refused, and no value is shown", (given, config, message) => {
  const refusal = translate(given, { config });
  expect(refusal).toMatch(message);
  expect(refusal).not.toMatch(/dev|prod/);
});
