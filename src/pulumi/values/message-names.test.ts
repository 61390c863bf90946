import { expect, test } from "vitest";
import { block, blocks, optional } from "../../../test/fixtures/blocks.js";
import { blockMapping } from "../../naming/index.js";
import { withPulumiNames } from "./message-names.js";

const { shape } = blockMapping(
  block({
    api_token: optional(),
    rule: blocks("list", { from_port: optional() }),
    log_config: blocks("list", { log_level: optional() }, { maxItems: 1 }),
  }),
);

test.each([
  ["Set api_token.", "Set apiToken."],
  ['"api_token": required', '"apiToken": required'],
  ['the rule in "rule"', 'the rule in "rules"'],
  [
    '"rule.0.from_port": conflicts with log_config.0.log_level',
    '"rules[0].fromPort": conflicts with logConfig.logLevel',
  ],
  ["rule[1].from_port", "rules[1].fromPort"],
  ...["my_api_token", "API_TOKEN", "https://h/api_token", "?api_token=1", "api_token.txt"].map((text) => [
    text,
    text,
  ]),
])("%s", (text, wanted) => expect(withPulumiNames(shape, text)).toBe(wanted));
