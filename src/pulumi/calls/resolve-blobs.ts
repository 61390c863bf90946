import type { Mapping, Shape } from "../../naming/index.js";
import { Blob, isList, isObject, type Properties, type Property, reveal, Secret } from "../values/index.js";

function holdsBlob(property: Property): boolean {
  const content = reveal(property);
  if (isList(content) || isObject(content))
    for (const item of content.values()) if (holdsBlob(item)) return true;
  return content instanceof Blob;
}

/**
 * Turns each asset and archive among the inputs into a string. Only Check can do that, since later calls get just their
 * hashes.
 */
export async function resolveBlobs({ shape }: Mapping, inputs: Properties): Promise<Properties> {
  if (!holdsBlob(inputs)) return inputs;
  const { blobText } = await import("./assets.js");

  async function resolve(
    slot: Shape,
    property: Property,
    attribute: string,
    secret: boolean,
  ): Promise<Property> {
    if (property instanceof Blob) return blobText(property, attribute, secret);
    if (property instanceof Secret) return new Secret(await resolve(slot, property.value, attribute, true));
    if (slot.kind === "flattened") return resolve(slot.element, property, attribute, secret);
    const element = "element" in slot ? slot.element : slot;
    if (isList(property))
      return Promise.all(property.map((item) => resolve(element, item, attribute, secret)));
    if (!isObject(property)) return property;
    const resolved = new Map<string, Property>();
    for (const [key, item] of property) {
      const field = slot.kind === "object" ? slot.properties.get(key) : undefined;
      resolved.set(key, await resolve(field?.shape ?? element, item, field?.name ?? attribute, secret));
    }
    return resolved;
  }

  const resolved = await resolve(shape, inputs, "", false);
  return isObject(resolved) ? resolved : inputs;
}
