import { bare, isArray, isMap, isNumber, numberText, type Value } from "../../../../cty/index.js";
import { entry, type HclFile, quote } from "../../../../hcl/index.js";

/** A known value as the file's syntax writes it. */
export function literalText(file: Pick<HclFile, "isJson">, value: Value): string {
  const content = bare(value);
  if (isArray(content)) return `[${content.map((item) => literalText(file, item)).join(", ")}]`;
  if (isMap(content)) {
    const members = [...content].map(([key, item]) =>
      entry(file, file.isJson ? quote(key).slice(1, -1) : quote(key), literalText(file, item)),
    );
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  return typeof content === "string"
    ? quote(content)
    : isNumber(content)
      ? numberText(content)
      : String(content);
}
