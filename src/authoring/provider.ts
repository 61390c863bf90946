import { didYouMean, TfmuxError } from "../base/index.js";
import { convert, fromPlain, type Value } from "../cty/index.js";
import type { Documented, FunctionSignature, Parameter, ProviderSchema, Schema } from "../schema/index.js";
import {
  type CallName,
  type Diagnosed,
  hasErrors,
  type Request,
  type Response,
  type SubProvider,
} from "../shim/index.js";
import type {
  DataSourceDefinition,
  Described,
  FunctionDefinition,
  ProviderDefinition,
  ResourceDefinition,
} from "./definition.js";
import { reservedNames, upgraderFaults } from "./faults.js";
import { blockOf, type Field, type Fields } from "./field.js";
import type { Flag, Shape, Values } from "./infer.js";
import { withDefaults } from "./plan.js";
import { type DefinedResource, type ResourceCall, resourceHandlers } from "./resource.js";
import { overlay, plain } from "./results.js";
import { createSessions } from "./session.js";
import { fieldsWithTimeouts, timedHandlers } from "./timeouts.js";
import { checkFields } from "./validate.js";

/** A provider under construction, whose functions receive the client `C`. Each method adds to it and returns it. */
export interface ProviderBuilder<C> {
  resource<M extends Fields, I extends Fields>(type: string, definition: ResourceDefinition<M, I, C>): this;
  dataSource<M extends Fields>(type: string, definition: DataSourceDefinition<M, C>): this;
  function<A extends Fields, V extends Shape, R extends Shape>(
    name: string,
    definition: FunctionDefinition<A, V, R>,
  ): this;
  /** The mistakes that `tfmux check` refuses, such as a gap among the upgraders. */
  readonly faults: readonly string[];
  /** A new instance, with a configuration of its own. tfmux calls this on a module's default export. */
  create(): SubProvider;
}

interface Parts {
  readonly definition: ProviderDefinition;
  readonly resources: Map<string, DefinedResource & { fields: Fields; published: Schema }>;
  readonly dataSources: Map<string, { definition: DataSourceDefinition; schema: Schema }>;
  readonly functions: Map<string, { definition: FunctionDefinition; schema: FunctionSignature }>;
}

/** Starts a provider. Add its resources, data sources and functions, and make it the module's default export. */
export function defineProvider<M extends Fields = Record<never, never>, C = Values<M, "config">>(
  definition: ProviderDefinition<M, C> = {},
): ProviderBuilder<C> {
  const parts: Parts = {
    definition: definition as ProviderDefinition,
    resources: new Map(),
    dataSources: new Map(),
    functions: new Map(),
  };
  const provider = schemaOf({ ...definition, schema: definition.config ?? {} });
  const faults: string[] = [];
  return {
    faults,
    resource(type, typed) {
      const definition = typed as unknown as ResourceDefinition;
      const identity = definition.identity && schemaOf(definition.identity);
      const fields = fieldsWithTimeouts(definition);
      const published = schemaOf({ ...definition, schema: fields });
      add(parts.resources, type, { definition, schema: schemaOf(definition), identity, fields, published });
      faults.push(
        ...reservedNames(type, fields),
        ...upgraderFaults(type, definition),
        ...upgraderFaults(`The identity of ${type}`, definition.identity ?? {}),
      );
      return this;
    },
    dataSource(type, typed) {
      const definition = typed as unknown as DataSourceDefinition;
      add(parts.dataSources, type, { definition, schema: schemaOf(definition) });
      faults.push(...reservedNames(type, definition.schema));
      return this;
    },
    function(name, typed) {
      const definition = typed as unknown as FunctionDefinition;
      add(parts.functions, name, { definition, schema: signatureOf(definition) });
      return this;
    },
    create: () => createProvider(parts, provider),
  };
}

function add<T>(entries: Map<string, T>, name: string, entry: T): void {
  if (entries.has(name)) throw new TfmuxError("usage", `${name} is defined twice.`);
  entries.set(name, entry);
}

function documented({ description, deprecated }: Described): Documented {
  return {
    ...(description && { description, markdown: true }),
    ...(deprecated && { deprecated: true, deprecationMessage: deprecated }),
  };
}

function schemaOf(definition: Described & { schema: Fields; version?: number }): Schema {
  return {
    version: definition.version ?? 0,
    block: { ...blockOf(definition.schema), ...documented(definition) },
  };
}

function signatureOf(definition: FunctionDefinition): FunctionSignature {
  const parameter = (name: string, { spec }: Field<Shape, Flag>): Parameter => ({
    name,
    type: spec.type,
    allowNull: spec.optional === true,
    ...documented({ description: spec.description }),
  });
  return {
    ...documented(definition),
    parameters: Object.entries(definition.parameters).map(([name, field]) => parameter(name, field)),
    ...(definition.variadic && { variadic: parameter("rest", definition.variadic) }),
    returns: definition.returns.spec.type,
  };
}

/** A schema that offers nothing. */
export function emptySchema(provider: Schema): ProviderSchema {
  const none = new Map<string, never>();
  return {
    provider,
    resources: none,
    identities: none,
    dataSources: none,
    ephemeralResources: none,
    listResources: none,
    actions: none,
    functions: none,
    capabilities: { moveResourceState: true, schemaOptional: true },
  };
}

function find<T>(entries: ReadonlyMap<string, T>, type: string): T {
  const entry = entries.get(type);
  if (entry) return entry;
  throw new TfmuxError(
    "not-found",
    `The provider does not define ${type}.${didYouMean(type, entries.keys())}`,
  );
}

function createProvider(
  { definition, resources, dataSources, functions }: Parts,
  provider: Schema,
): SubProvider {
  const sessions = createSessions();
  const { run } = sessions;
  const configFields = definition.config ?? {};
  let configured: { client: unknown } | undefined;

  function client(): unknown {
    if (configured) return configured.client;
    if (definition.config || definition.configure)
      throw new TfmuxError("config", "The provider is not configured.");
    return {};
  }

  const validate = (own: Omit<DataSourceDefinition, "read">, config: Value): Promise<Diagnosed> =>
    run(
      async (session) => {
        if (own.deprecated) session.context.warn(`Deprecated: ${own.deprecated}`);
        checkFields(own.schema, config, session.context);
        if (hasErrors(session)) return {};
        await own.validate?.({ ...session.context, config: plain(withDefaults(own.schema, config)) });
        return {};
      },
      () => ({}),
    );

  const ofResource =
    <K extends ResourceCall>(name: K) =>
    (request: Request<K>): Promise<Response<K>> => {
      const resource = find(resources, request.type);
      const handlersOf = resource.definition.timeouts ? timedHandlers : resourceHandlers;
      return handlersOf(resource, sessions, client)[name](request);
    };

  const handlers: { [K in CallName]?: (request: Request<K>) => Promise<Response<K>> } = {
    validateProvider: ({ config }) =>
      validate({ schema: configFields, deprecated: definition.deprecated }, config),
    configure: (request) =>
      run(
        async ({ context }) => {
          const config = plain(withDefaults(configFields, request.config));
          configured = {
            client: definition.configure ? await definition.configure({ ...context, config }) : config,
          };
          return {};
        },
        () => ({}),
      ),

    validateResource({ type, config }) {
      const { definition: own, fields } = find(resources, type);
      return validate({ ...own, schema: fields }, config);
    },
    upgradeState: ofResource("upgradeState"),
    upgradeIdentity: ofResource("upgradeIdentity"),
    moveState: ofResource("moveState"),
    read: ofResource("read"),
    plan: ofResource("plan"),
    apply: ofResource("apply"),
    import: ofResource("import"),

    validateDataSource: ({ type, config }) => validate(find(dataSources, type).definition, config),
    readDataSource(request) {
      const { definition: own, schema } = find(dataSources, request.type);
      return run<{ state: Value }>(
        async ({ context }) => {
          const config = withDefaults(own.schema, request.config);
          const result = await own.read({ ...context, client: client(), config: plain(config) });
          return { state: overlay(schema.block, config, result, context) };
        },
        () => ({ state: null }),
      );
    },

    callFunction(request) {
      const { definition: own, schema } = find(functions, request.type);
      return run<{ result: Value }>(
        async (session) => {
          const given = schema.parameters.map(
            ({ name }, index) => [name, request.arguments[index] ?? null] as const,
          );
          for (const [index, [name, value]] of given.entries()) {
            const at = {
              ...session.context,
              error: (message: string) => session.context.error(message, [index]),
            };
            checkFields(own.parameters, new Map([[name, value]]), at);
          }
          if (hasErrors(session)) return { result: null };
          const result = await own.call(plain(new Map(given)), plain(request.arguments.slice(given.length)));
          return { result: convert(schema.returns, fromPlain(result)) };
        },
        () => ({ result: null }),
      );
    },
  };

  const schemas = <T>(entries: ReadonlyMap<string, { schema: T }>): Map<string, T> =>
    new Map([...entries].map(([name, { schema }]) => [name, schema]));
  const schema: ProviderSchema = {
    ...emptySchema(provider),
    resources: new Map([...resources].map(([name, { published }]) => [name, published])),
    identities: new Map(
      [...resources].flatMap(([name, { identity }]) => (identity ? [[name, identity]] : [])),
    ),
    dataSources: schemas(dataSources),
    functions: schemas(functions),
  };

  return {
    schema: async () => schema,
    async call(name, request) {
      const handler = handlers[name];
      if (!handler)
        throw new TfmuxError("provider", `A provider made by defineProvider does not offer ${name}.`);
      return handler(request);
    },
    stop: async () => sessions.stop(),
    async close() {
      const open = configured;
      configured = undefined;
      if (open) await definition.close?.(open.client);
    },
  };
}
