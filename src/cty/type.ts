/** A list or map of blocks that hold dynamic attributes is `untyped`: it travels as one dynamic value. */
export interface CollectionType {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
  readonly untyped?: boolean;
}

export interface ObjectType {
  readonly kind: "object";
  /** In name order. */
  readonly attributes: ReadonlyMap<string, Type>;
}

/** A type of Terraform's type system. `dynamic` is a slot whose value brings its own type. */
export type Type =
  | { readonly kind: "string" }
  | { readonly kind: "number" }
  | { readonly kind: "bool" }
  | { readonly kind: "dynamic" }
  | { readonly kind: "tuple"; readonly elements: readonly Type[] }
  | CollectionType
  | ObjectType;

export const stringType: Type = { kind: "string" };
export const numberType: Type = { kind: "number" };
export const boolType: Type = { kind: "bool" };
export const dynamicType: Type = { kind: "dynamic" };

export function listOf(element: Type): CollectionType {
  return { kind: "list", element };
}

export function setOf(element: Type): CollectionType {
  return { kind: "set", element };
}

export function mapOf(element: Type): CollectionType {
  return { kind: "map", element };
}

export function tupleOf(elements: readonly Type[]): Type {
  return { kind: "tuple", elements };
}

export function objectOf(attributes: Iterable<readonly [string, Type]>): ObjectType {
  return { kind: "object", attributes: new Map([...attributes].sort(([a], [b]) => compareText(a, b))) };
}

/** Orders text by code point, which is the order of its UTF-8 bytes and so Terraform's. */
export function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return (a.codePointAt(index) ?? 0) - (b.codePointAt(index) ?? 0);
    }
  }
  return a.length - b.length;
}

/** The type of the member that a name, key or index selects, if the type has such members. */
export function memberType(type: Type, selector: string | number): Type | undefined {
  if (type.kind === "object") return typeof selector === "string" ? type.attributes.get(selector) : undefined;
  if (type.kind === "tuple") return typeof selector === "number" ? type.elements[selector] : undefined;
  return "element" in type ? type.element : undefined;
}

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind) return false;
  const matches = (selector: string | number, member: Type): boolean => {
    const other = memberType(b, selector);
    return other !== undefined && sameType(member, other);
  };
  if (a.kind === "object" && b.kind === "object") {
    return a.attributes.size === b.attributes.size && [...a.attributes].every(([k, t]) => matches(k, t));
  }
  if (a.kind === "tuple" && b.kind === "tuple") {
    return a.elements.length === b.elements.length && a.elements.every((t, index) => matches(index, t));
  }
  return !("element" in a) || matches(0, a.element);
}

/** Whether there is a dynamic slot anywhere in the type. */
export function hasDynamic(type: Type): boolean {
  if (type.kind === "object") return [...type.attributes.values()].some(hasDynamic);
  if (type.kind === "tuple") return type.elements.some(hasDynamic);
  return "element" in type ? hasDynamic(type.element) : type.kind === "dynamic";
}

/** A short name for messages, such as `list of string`. */
export function describeType(type: Type): string {
  return "element" in type ? `${type.kind} of ${describeType(type.element)}` : type.kind;
}
