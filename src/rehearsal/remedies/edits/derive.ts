/** Derives the edits for all units at once, since they may share modules. */
import { memoize } from "../../../base/index.js";
import type { Value } from "../../../cty/index.js";
import { loadHcl } from "../../../hcl/index.js";
import { sensitiveTexts } from "../../../schema/index.js";
import { SecretFinder } from "../../../secrets/index.js";
import { dotted, fieldsOf } from "./evidence/fields.js";
import { createTrial, type Trial } from "./evidence/trial.js";
import { fitted, withoutEmptyBlocks } from "./evidence/values.js";
import { namingUnused } from "./kinds/idle.js";
import {
  type Destination,
  destinationOf,
  hasAnotherValue,
  ignoredEntry,
  isBrokenReference,
  references,
} from "./kinds/reference.js";
import { type NewType, newTypeOf, types } from "./kinds/type.js";
import { createLedger, type Judged, type Ledger, type Question } from "./ledger.js";
import { editArguments } from "./search.js";
import {
  type Declaration,
  type Observed,
  readDeclarations,
  schemaFor,
  type UnitEvidence,
} from "./source/declarations.js";
import { findUses, type Use } from "./source/references.js";

export interface Derived {
  /** They have passed the rules. Only the engine's proof is left. */
  readonly edits: readonly Judged[];
  readonly questions: readonly Question[];
  /** Whether a text holds a value that the provider's schema calls sensitive. */
  readonly isSecret: (text: string) => boolean;
}

const NOTHING_TRIED = { problems: [], removesDifference: false };

async function editReferences(
  trial: Trial,
  uses: readonly Use[],
  ledger: Ledger,
  lent: readonly Judged[],
): Promise<void> {
  const { declaration } = trial;
  const destinations = new Map<string, Destination | undefined>();
  const changed = new Map<string, boolean>();
  for (const use of uses) {
    const name = dotted(use.path);
    if (!changed.has(name)) changed.set(name, await hasAnotherValue(trial, use.path, ledger.changes()));
    const isBroken = isBrokenReference(trial, use);
    if (!isBroken && (use.form === "ignored" || !changed.get(name))) continue;
    const isHere = ({ proposal }: Judged): boolean => dotted(proposal.path) === name;
    const moved = ledger.edits.find((one) => isHere(one) && one.proposal.kind !== "reference")?.proposal;
    const failed: Judged[] = [];
    const settle = (judged: Judged): boolean => {
      if (judged.objections.length === 0) ledger.accept(judged);
      else failed.push(judged);
      return judged.objections.length === 0;
    };
    const loan = lent.find((one) => isHere(one) && (one.proposal.reference || one.proposal.kind === "rename"))
      ?.proposal.link;
    if (use.form === "ignored") {
      const proposal = await ignoredEntry(trial, use, moved);
      const isBorrowed =
        declaration.instances.length === 0 &&
        Boolean(moved ?? lent.find((one) => isHere(one) && one.proposal.summary === proposal?.summary));
      if (proposal && settle(ledger.judge(proposal, { ...NOTHING_TRIED, isBorrowed }))) continue;
    } else {
      if (!destinations.has(name))
        destinations.set(name, await destinationOf(trial, use.path, ledger.changes(), moved));
      const tries = async (found: Destination | undefined, isBorrowed: boolean): Promise<boolean> =>
        Boolean(
          found &&
            settle(
              ledger.judge(await references(trial, use, found, ledger.changes()), {
                ...NOTHING_TRIED,
                isBorrowed,
              }),
            ),
        );
      if ((await tries(destinations.get(name), false)) || (await tries(loan && { link: loan }, true)))
        continue;
    }
    const how = isBroken ? `has no \`${name}\` of that form to refer to` : `gives \`${name}\` another value`;
    ledger.leave(use.file, use.nameAt.start, `${declaration.unit.after.version} ${how}`, failed);
  }
}

export async function deriveEdits(
  units: readonly UnitEvidence[],
  isKnownSecret: (text: string) => boolean = () => false,
): Promise<Derived> {
  await loadHcl();
  const { modules, declarations } = await readDeclarations(units);
  const uses = findUses(modules);
  const [usesOf, usesIn] = [new Map<Declaration, Use[]>(), new Map<unknown, Use[]>()];
  for (const use of uses) {
    usesOf.get(use.target)?.push(use) ?? usesOf.set(use.target, [use]);
    usesIn.get(use.file)?.push(use) ?? usesIn.set(use.file, [use]);
  }
  const secrets = new SecretFinder();
  for (const { schemas, mode, type, instances } of declarations) {
    const { block } = schemaFor(schemas.before, mode, type) ?? schemas.before.provider;
    for (const text of sensitiveTexts(
      block,
      instances.flatMap(({ config, result }) => [config, result]),
    ))
      secrets.add(text);
  }
  const isSecret = (text: string): boolean => secrets.reveals(text) || isKnownSecret(text);

  const ledgers = new Map<Declaration, Ledger>();
  const proven = new Map<string, Judged[]>();
  const newTypes = new Map<string, NewType>();
  const typeOf = ({ mode, type }: Declaration): string => `${mode}.${type}`;

  /** The provider blocks are edited first, and every later call uses their edited settings. */
  const settingsOf = ({ schemas }: Declaration) =>
    memoize((instance: Observed): Value => {
      const changes = declarations.flatMap((one) =>
        one.mode === "provider" && one.instances.some(({ unit }) => unit === instance.unit)
          ? (ledgers.get(one)?.changes() ?? [])
          : [],
      );
      const given = withoutEmptyBlocks(fieldsOf(schemas.before.provider.block), instance.settings);
      return fitted(
        fieldsOf(schemas.after.provider.block),
        changes.reduce((value, change) => change(value, instance), given),
      );
    });

  async function decide(declaration: Declaration, lent: readonly Judged[]): Promise<Ledger> {
    const { mode, type, schemas, file, block, unit } = declaration;
    const settings = settingsOf(declaration);
    const isGone = !schemaFor(schemas.after, mode, type);
    const found = isGone
      ? (newTypes.get(typeOf(declaration)) ?? (await newTypeOf(declaration, settings)))
      : undefined;
    if (found) newTypes.set(typeOf(declaration), found);
    const trial = createTrial(declaration, found?.type ?? type, settings);
    const ledger = createLedger(trial, lent, isSecret);
    const own = usesOf.get(declaration) ?? [];
    if (isGone) {
      const problems = found ? (await trial.problems([])).filter(({ path }) => path.length === 0) : [];
      const isBorrowed = declaration.instances.length === 0 && lent.length > 0;
      const judged = (found ? types(trial, found, own) : []).map((one) =>
        ledger.judge(one, { ...NOTHING_TRIED, problems, isBorrowed }),
      );
      if (judged.length === 0 || judged.some(({ objections }) => objections.length > 0)) {
        ledger.leave(
          file,
          block.start,
          `${unit.after.version} has no \`${type}\``,
          judged.filter(({ objections }) => objections.length > 0),
        );
        return ledger;
      }
      for (const one of judged) ledger.accept(one);
    }
    await editArguments(trial, usesIn.get(file) ?? [], ledger);
    await editReferences(trial, own, ledger, lent);
    return ledger;
  }

  for (const declaration of declarations) {
    const ledger = await decide(declaration, []);
    ledgers.set(declaration, ledger);
    proven.get(typeOf(declaration))?.push(...ledger.edits) ??
      proven.set(typeOf(declaration), [...ledger.edits]);
  }
  // What one declaration could not prove, another of its type may have.
  for (const [declaration, { edits, questions }] of ledgers) {
    const isWanting =
      questions.length > 0 ||
      declaration.instances.length === 0 ||
      edits.some(({ proposal }) => proposal.removal?.mayVary);
    const lent = isWanting
      ? (proven.get(typeOf(declaration)) ?? []).filter((one) => one.declaration !== declaration)
      : [];
    if (lent.length > 0) ledgers.set(declaration, await decide(declaration, lent));
  }
  const all = [...ledgers.values()];
  return {
    edits: namingUnused(all.flatMap(({ edits }) => edits)),
    questions: all.flatMap(({ questions }) => questions),
    isSecret,
  };
}
