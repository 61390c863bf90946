import fc from "fast-check";
import { expect, test } from "vitest";
import { argsFromEnv, shellWords } from "./engine.js";
import { keptFlags } from "./workdir.js";

test("of TF_CLI_ARGS, only variables, backend settings and parallelism count", () => {
  const env = {
    TF_CLI_ARGS: "-var 'a=x y' -no-color",
    TF_CLI_ARGS_plan:
      '-target a.b -exclude=c.d -refresh=false -out=saved --var-file="my vars" -destroy -parallelism=2',
    TF_CLI_ARGS_init: "-upgrade -migrate-state -backend-config key=v",
  };
  expect(keptFlags(argsFromEnv(env, "init"), argsFromEnv(env, "plan"))).toEqual({
    variables: ["-var=a=x y", "-var-file=my vars"],
    backend: ["-backend-config=key=v"],
    parallelism: ["-parallelism=2"],
  });
});

test("words come back from either kind of quotes", () => {
  const quotes = [
    (word) => `'${word.replaceAll("'", "'\\''")}'`,
    (word) => `"${word.replace(/["\\]/g, "\\$&")}"`,
  ];
  fc.assert(
    fc.property(fc.array(fc.string()), fc.constantFrom(...quotes), (words, quote) => {
      expect(shellWords(words.map(quote).join(" "))).toEqual(words);
    }),
  );
});
