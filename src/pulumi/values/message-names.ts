import type { Step } from "../../cty/index.js";
import type { Shape } from "../../naming/index.js";
import { memberShape, propertyPath } from "./property-path.js";

/** A Terraform name or path, as in `api_token` or `rule.0.from_port`, that is no part of a longer word, URL or file name. */
const MENTION = /(?<![\w./:=-])[a-z][a-z\d_]*(?:\.\w+|\[\d+\])*(?![\w/=-]|\.\w)/g;

/**
 * A provider's message, with the attributes that it mentions under their Pulumi names. A single word, such as `rule`,
 * is taken for an attribute only in quotes.
 */
export function withPulumiNames(shape: Shape, text: string): string {
  return text.replaceAll(MENTION, (mention, at: number) => {
    if (!/[_.[]/.test(mention) && !/["'`]/.test(text.charAt(at - 1))) return mention;
    const path: Step[] = mention
      .split(/[.[\]]+/)
      .filter(Boolean)
      .map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    const found = path.reduce<Shape | undefined>(
      (within, step) => within && memberShape(within, step),
      shape,
    );
    return found && shape.kind === "object" ? propertyPath(shape, path) : mention;
  });
}
