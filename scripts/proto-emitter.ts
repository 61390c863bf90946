import { basename } from "node:path";
import protobuf, { type Field, type ReflectionObject, type Service, type Type } from "protobufjs";

const SCALARS: Record<string, { type: string; zero: string }> = {
  string: { type: "string", zero: '""' },
  bool: { type: "boolean", zero: "false" },
  bytes: { type: "Uint8Array", zero: "wire.NO_BYTES" },
};
const NUMBER = { type: "number", zero: "0" };
const WIRE_TYPES: Record<string, number> = protobuf.types.basic;

/**
 * TypeScript for the messages, enums and services of one file, on protobufjs's reader and writer. Unlike
 * `pbjs`, it gives plain objects with exact types, Maps for maps, and typed gRPC methods.
 */
export function emitModule(root: protobuf.Root, file: string): string {
  const imports = new Set<string>();
  const stem = (path: string): string => basename(path, ".proto");
  const alias = (path: string): string => `$${stem(path).replaceAll(/\W/g, "_")}`;

  function nameOf(object: ReflectionObject, prefix = ""): string {
    if (!object.filename) throw new Error(`${file}: declare ${object.fullName} in proto/, or use bytes`);
    let name = object.name;
    for (let outer = object.parent; outer instanceof protobuf.Type; outer = outer.parent) {
      name = `${outer.name}_${name}`;
    }
    if (object.filename === file) return prefix + name;
    imports.add(`import * as ${alias(object.filename)} from "./${stem(object.filename)}.js";`);
    return `${alias(object.filename)}.${prefix}${name}`;
  }

  /** How one value of a field is typed, read, written and defaulted. */
  function element({ resolvedType, type }: Field) {
    if (resolvedType instanceof protobuf.Type) {
      return {
        type: nameOf(resolvedType),
        zero: "undefined",
        wireType: 2,
        read: `${nameOf(resolvedType, "read")}(r, wire.endOf(r))`,
        write: (tag: number, value: string) =>
          `${nameOf(resolvedType, "write")}(w.uint32(${tag}).fork(), ${value}).ldelim();`,
      };
    }
    const method = resolvedType ? "int32" : type;
    return {
      ...(SCALARS[method] ?? NUMBER),
      wireType: WIRE_TYPES[method] ?? 0,
      read: method.endsWith("64") ? `Number(r.${method}())` : `r.${method}()`,
      write: (tag: number, value: string) => `w.uint32(${tag}).${method}(${value});`,
    };
  }

  function emitField(field: Field): { declare: string; initial: string; read: string; write: string } {
    const { type, zero, wireType, read, write } = element(field);
    const { name } = field;
    const at = `m.${name}`;
    const tag = field.id * 8 + (field.map ? 2 : wireType);
    if (field.map) {
      return {
        declare: `${name}: Map<string, ${type}>;`,
        initial: `${name}: new Map(),`,
        read: `case ${tag}: wire.readEntry(r, ${at}, () => ${read}, ${zero}); break;`,
        write: `for (const [k, v] of ${at} ?? []) { w.uint32(${tag}).fork().uint32(10).string(k); ${write(16 + wireType, "v")} w.ldelim(); }`,
      };
    }
    if (field.repeated) {
      const packed = `case ${field.id * 8 + 2}: for (const e = wire.endOf(r); r.pos < e; ) ${at}.push(${read}); break;`;
      return {
        declare: `${name}: ${type}[];`,
        initial: `${name}: [],`,
        read: `case ${tag}: ${at}.push(${read}); break; ${wireType === 2 ? "" : packed}`,
        write: `if (${at}) for (const v of ${at}) ${write(tag, "v")}`,
      };
    }
    const optional = field.partOf !== null || zero === "undefined";
    const isSet = optional ? `${at} !== undefined` : field.type === "bytes" ? `${at}?.length` : at;
    return {
      declare: `${name}${optional ? "?" : ""}: ${type};`,
      initial: `${name}: ${optional ? "undefined" : zero},`,
      read: `case ${tag}: ${at} = ${read}; break;`,
      write: `if (${isSet}) ${write(tag, at)}`,
    };
  }

  function emitMessage(message: Type): string {
    const name = nameOf(message);
    const fields = message.fieldsArray.map(emitField);
    const all = (part: keyof (typeof fields)[number]): string => fields.map((f) => f[part]).join("\n  ");
    return `export interface ${name} {\n  ${all("declare")}\n}
export function read${name}(r: wire.Reader, end: number): ${name} {
  const m: ${name} = { ${all("initial")} };
  while (r.pos < end) { const tag = r.uint32(); switch (tag) {
  ${all("read")}
  default: r.skipType(tag & 7); } }
  return m;
}
export function write${name}(w: wire.Writer, m: wire.Init<${name}>): wire.Writer {
  ${all("write")}
  return w;
}
export const ${name}: wire.Codec<${name}> = /* @__PURE__ */ wire.codec(read${name}, write${name});`;
  }

  function emitService(service: Service): string {
    const methods = service.methodsArray.map((method) => {
      const key = method.name.replace(/^./, (letter) => letter.toLowerCase());
      const path = `/${service.fullName.slice(1)}/${method.name}`;
      const codecs = [method.resolvedRequestType, method.resolvedResponseType].map((t) => t && nameOf(t));
      return `  ${key}: /* @__PURE__ */ wire.method("${path}", ${codecs.join(", ")}, ${method.responseStream === true}),`;
    });
    return `export const ${service.name} = {\n${methods.join("\n")}\n};`;
  }

  const messages: string[] = [];
  const services: string[] = [];
  function visit(object: ReflectionObject): void {
    if (object.filename === file) {
      if (object instanceof protobuf.Type) messages.push(emitMessage(object));
      else if (object instanceof protobuf.Service) services.push(emitService(object));
      else if (object instanceof protobuf.Enum) {
        messages.push(`export const ${nameOf(object)} = ${JSON.stringify(object.values)} as const;`);
      }
    }
    if (object instanceof protobuf.Namespace) object.nestedArray.forEach(visit);
  }
  visit(root);
  return ['import * as wire from "../codec.js";', ...imports, ...messages, ...services, ""].join("\n");
}
