import { isMap, PathSet, secretTexts, type Value } from "../cty/index.js";
import { type Block, hasFlag, mapObjects, nestedAt } from "../schema/index.js";

/** The text of every sensitive and write-only value in an object. */
export function sensitiveTexts(block: Block, value: Value): Iterable<string> {
  const texts = new Set<string>();
  const visit = (schema: Block, object: Value): void => {
    if (!isMap(object) || !(hasFlag(schema, "sensitive") || hasFlag(schema, "writeOnly"))) return;
    for (const [name, member] of object) {
      const attribute = schema.attributes.get(name);
      const nested = nestedAt(schema, name);
      if (attribute?.sensitive || attribute?.writeOnly)
        secretTexts(attribute.type, member, PathSet.all, texts);
      else if (nested) {
        mapObjects(nested, member, (item) => {
          visit(nested.block, item);
          return item;
        });
      }
    }
  };
  visit(block, value);
  return texts;
}

/** Private bytes as text. SDKs keep them as JSON whose strings may be base64 of more JSON, so those count too. */
export function privateTexts(bytes: Uint8Array, depth = 2): string[] {
  if (bytes.length < 8) return [];
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  const texts = [text];
  for (const [, leaf = ""] of depth > 0 ? text.matchAll(/(?:^|[:[]\s?)"([^"]{8,})"/g) : []) {
    texts.push(leaf);
    if (/^[\w+/]+=*$/.test(leaf)) texts.push(...privateTexts(Buffer.from(leaf, "base64"), depth - 1));
  }
  return texts;
}
