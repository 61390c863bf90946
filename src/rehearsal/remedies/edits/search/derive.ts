/** Derives one provider's edits for all units at once, since they may share files. */
import pLimit from "p-limit";
import { groupBy } from "../../../../base/group-by.js";
import { memoize } from "../../../../base/index.js";
import type { Value } from "../../../../cty/index.js";
import { loadHcl, membersAt } from "../../../../hcl/index.js";
import { sensitiveTexts } from "../../../../schema/index.js";
import { SecretFinder } from "../../../../secrets/index.js";
import { fieldsOf } from "../evidence/fields.js";
import { fitToSchema, withoutEmptyBlocks } from "../evidence/fit.js";
import { createProbe, type Probe } from "../evidence/probe.js";
import { type NewType, newTypeOf, typeEdits } from "../kinds/type.js";
import {
  type Declaration,
  type RecordedInstance,
  readDeclarations,
  schemaFor,
  type UnitEvidence,
} from "../source/declarations.js";
import { findReferences, type Reference } from "../source/references.js";
import { variablesLeftUnused } from "../source/variables.js";
import { editArguments } from "./arguments.js";
import { type BlockEdits, type CheckedEdit, createBlockEdits, type Question } from "./block-edits.js";
import { borrowable } from "./borrow.js";
import { editDefaults } from "./defaults.js";
import { findIncompatibilities } from "./incompatible.js";
import { editReferences } from "./references.js";

export interface Derived {
  /** These have passed the rules. Only the engine's proof is left. */
  readonly edits: readonly CheckedEdit[];
  readonly questions: readonly Question[];
  /** Whether a text holds a value that is sensitive. */
  readonly isSecret: (text: string) => boolean;
}

/** How many declarations are worked on at once. Each waits mostly for the provider's reads, as in the engine's own plan. */
const PARALLELISM = 10;

const typeKey = ({ mode, type }: Declaration): string => `${mode}.${type}`;

/** The values that the old release's schema calls sensitive. */
function secretsOf(declarations: readonly Declaration[]): SecretFinder {
  return new SecretFinder(
    declarations.flatMap(({ schemas, mode, type, instances }) => {
      const { block } = schemaFor(schemas.before, mode, type) ?? schemas.before.provider;
      const values = instances.flatMap(({ config, result }) => [config, result]);
      return [...sensitiveTexts(block, values)];
    }),
  );
}

/** Renames the type of a declaration whose type is gone, in its block and in all references or not at all. Says whether it did. */
async function editType(
  probe: Probe,
  block: BlockEdits,
  newType: NewType | undefined,
  references: readonly Reference[],
  isBorrowed: boolean,
): Promise<boolean> {
  const { declaration } = probe;
  const problems = newType ? (await probe.problems([])).filter(({ path }) => path.length === 0) : [];
  const checked = (newType ? typeEdits(probe, newType, references) : []).map((one) =>
    block.check(one, { problems, isBorrowed }),
  );
  const failed = checked.filter(({ objections }) => objections.length > 0);
  if (newType && failed.length === 0) return checked.every(block.accept);
  const reason = `${declaration.unit.after.version} has no \`${declaration.type}\``;
  block.ask(declaration.file, declaration.block.start, reason, failed);
  return false;
}

/** Adds to the summary of each removal the variables that it leaves unused. */
function withUnusedVariables(edits: readonly CheckedEdit[]): CheckedEdit[] {
  const unused = variablesLeftUnused(
    edits.map(({ declaration, candidate: { kind, path } }) => ({
      declaration,
      members: kind === "idle" ? membersAt(declaration.holder, path) : [],
    })),
  );
  return edits.map((edit, index) => {
    const notes = (unused[index] ?? []).map((name) => `Nothing uses \`var.${name}\` any more.`);
    return {
      ...edit,
      candidate: { ...edit.candidate, summary: [edit.candidate.summary, ...notes].join(" ") },
    };
  });
}

export async function deriveEdits(
  units: readonly UnitEvidence[],
  isKnownSecret: (text: string) => boolean = () => false,
): Promise<Derived> {
  await loadHcl();
  const { modules, declarations } = await readDeclarations(units);
  const references = findReferences(modules);
  const referencesTo = new Map(groupBy(references, ({ target }) => [target]));
  const referencesIn = new Map(groupBy(references, ({ file }) => [file.path]));
  const secrets = secretsOf(declarations);
  const isSecret = (text: string): boolean => secrets.reveals(text) || isKnownSecret(text);
  const providerBlocks = declarations.filter(({ mode }) => mode === "provider");
  const results = new Map<Declaration, BlockEdits>();

  /** An instance's provider settings for the new release, with the edits of its unit's provider blocks. */
  const newSettings = ({ schemas }: Declaration) =>
    memoize((instance: RecordedInstance): Value => {
      const changes = providerBlocks
        .filter(({ instances }) => instances.some(({ unit }) => unit === instance.unit))
        .flatMap((one) => results.get(one)?.changes() ?? []);
      const given = withoutEmptyBlocks(fieldsOf(schemas.before.provider.block), instance.settings);
      const edited = changes.reduce((value, change) => change(value, instance), given);
      return fitToSchema(fieldsOf(schemas.after.provider.block), edited);
    });

  /** A probe remembers the provider's answers, so a second search for the same declaration repeats no read. */
  const probeOf = memoize((one: Declaration) => createProbe(one, one.type, newSettings(one)));
  const newTypes = new Map<string, NewType>();

  /** `proven` are the edits that have passed for other declarations of its type. */
  async function search(declaration: Declaration, proven: readonly CheckedEdit[]): Promise<BlockEdits> {
    const { mode, type, schemas, file, instances } = declaration;
    const own = referencesTo.get(declaration) ?? [];
    const isGone = !schemaFor(schemas.after, mode, type);
    const newType = isGone
      ? (newTypes.get(typeKey(declaration)) ?? (await newTypeOf(declaration, newSettings(declaration))))
      : undefined;
    if (newType) newTypes.set(typeKey(declaration), newType);
    const probe = newType
      ? createProbe(declaration, newType.type, newSettings(declaration))
      : probeOf(declaration);
    const block = createBlockEdits(probe, isSecret);
    if (isGone && !(await editType(probe, block, newType, own, instances.length === 0 && proven.length > 0)))
      return block;

    const incompatibilities = await findIncompatibilities(probe);
    const broken = incompatibilities.flatMap(({ path, isShape }) => (isShape ? [] : [path]));
    const ignored = own.flatMap(({ form, whole }) => (form === "ignored" ? [whole] : []));
    const state = { probe, block, unresolved: new Set(broken), borrowable: borrowable(declaration, proven) };
    await editArguments(state, incompatibilities, referencesIn.get(file.path) ?? []);
    await editDefaults(state, [...broken, ...ignored]);
    await editReferences(state, own, proven);
    return block;
  }

  /** Searches each declaration alone, and then again if it may need an edit that another of its type has proven. */
  async function searchAll(all: readonly Declaration[]): Promise<void> {
    const limit = pLimit(PARALLELISM);
    const first = await Promise.all(
      all.map((one) => limit(async () => [one, await search(one, [])] as const)),
    );
    const edits = first.flatMap(([, block]) => block.edits);
    const byType = new Map(groupBy(edits, ({ declaration }) => [typeKey(declaration)]));
    const again = first.map(async ([one, block]) => {
      // An argument that was removed for being null may have a successor that another block has shown.
      const mayBorrow =
        block.questions.length > 0 ||
        one.instances.length === 0 ||
        block.edits.some(({ candidate }) => candidate.removal?.mayVary);
      const proven = (mayBorrow ? (byType.get(typeKey(one)) ?? []) : []).filter(
        (edit) => edit.declaration !== one,
      );
      return [one, proven.length > 0 ? await limit(search, one, proven) : block] as const;
    });
    for (const [one, block] of await Promise.all(again)) results.set(one, block);
  }

  // The provider blocks come first, since every other call to the new release needs their edited settings.
  await searchAll(providerBlocks);
  await searchAll(declarations.filter(({ mode }) => mode !== "provider"));
  return {
    edits: withUnusedVariables([...results.values()].flatMap(({ edits }) => edits)),
    questions: [...results.values()].flatMap(({ questions }) => questions),
    isSecret,
  };
}
