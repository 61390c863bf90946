import { basename, resolve } from "node:path";
import { didYouMean, digestFile, TfmuxError } from "../base/index.js";
import type { InstallOptions } from "../install/index.js";
import {
  type Locate,
  type Member,
  type Muxer,
  type Release,
  type RoutedCall,
  refuse,
} from "../muxer/index.js";
import { createBinaryProvider, type Request, type SubProvider } from "../shim/index.js";
import type { Definition, LockedCode, LockedFile, LockedProvider, RetiredProvider } from "./definition.js";
import { carriedBinary, type Folders, findLockedFile, findModule, keepBinary } from "./files.js";
import { notingEdits } from "./stale-module.js";

/**
 * A provider whose schema has been read. Its configuration key is chosen later, when all the schemas are
 * known.
 */
export interface Opened extends Pick<Member, "release" | "schema" | "provider"> {
  readonly entry: LockedProvider;
  /** For a patch, the provider that it wraps. */
  readonly beneath?: Opened;
}

/** What `createOpener` needs to know about the package. */
export interface OpenerContext extends Folders {
  readonly install: InstallOptions;
  readonly locate: Locate | undefined;
  /** The providers that a patch may wrap. If two have the same key, the first is used. */
  readonly entries: readonly LockedProvider[];
  /** Calls a provider as the muxer does, configuring it first. */
  call<K extends RoutedCall>(opened: Opened, name: K, request: Request<K>): ReturnType<Muxer["call"]>;
}

/** Opens providers, each once, and closes all that it opened. */
export interface Opener {
  open(entry: LockedProvider): Promise<Opened>;
  close(): Promise<void>;
}

/**
 * Describes a provider's release. A local file's version is the one in its name, or else the start of its
 * hash.
 */
function releaseOf(pin: LockedCode): Release {
  if (pin.kind === "source") return { address: pin.address, version: pin.version, fingerprint: pin.version };
  const named =
    pin.kind === "path"
      ? /_v(\d+\.\d+\.\d+(?:-[0-9A-Za-z.]+?)?)(?:_x\d+)?(?:\.exe)?$/.exec(basename(pin.path))
      : null;
  return { address: pin.address, version: named?.[1] ?? pin.sha256.slice(0, 12), fingerprint: pin.sha256 };
}

/** The record of a provider for the name history, from which it can be started after it has left the manifest. */
export function lockedMember(definition: Definition, { key, configKey, release }: Member): RetiredProvider {
  const entry = definition.providers.find((provider) => provider.key === key);
  if (!entry) throw new TfmuxError("not-found", `The package has no provider "${key}".`);
  return { ...entry, configKey, release };
}

/** Runs `work` once and caches its result. After a failure, the next call tries again. */
function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work().catch((error: unknown) => {
      result = undefined;
      throw error;
    });
    return result;
  };
}

/** Makes an opener, which opens each provider only when it is asked to. */
export function createOpener(context: OpenerContext): Opener {
  const { entries, locate } = context;
  const openings = new Map<LockedProvider, () => Promise<Opened>>();
  const wraps = new Map<LockedProvider, LockedProvider>();
  const providers: SubProvider[] = [];

  async function withSchema(opened: Omit<Opened, "schema">): Promise<Opened> {
    providers.push(opened.provider);
    return { ...opened, schema: await opened.provider.schema() };
  }

  async function openBinary(entry: LockedProvider): Promise<Opened> {
    const { key, pin } = entry;
    const release = releaseOf(pin);
    const name = `${key} (${release.address} ${release.version})`;
    const carried = carriedBinary(pin, context.baseDir);
    if (carried) {
      const provider = createBinaryProvider({ ...carried, name, executable: async () => carried.binary });
      return withSchema({ entry, release, provider });
    }
    if (pin.kind === "source") {
      const { ensureInstalled, overrideOf } = await import("../install/session.js");
      const executable = once(() => ensureInstalled(pin, context.install));
      const provider = createBinaryProvider({ name, executable });
      // A binary under `dev_overrides` changes with every build, so its hash identifies the release.
      const override = overrideOf(pin, context.install);
      const fingerprint = override && (await digestFile(override));
      const version = fingerprint && `dev-${fingerprint.slice(0, 12)}`;
      return withSchema({
        entry,
        provider,
        release: fingerprint && version ? { ...release, version, fingerprint } : release,
      });
    }
    const executable = (): Promise<string> => findLockedFile(key, pin, context);
    const provider = createBinaryProvider({ name, executable, hash: pin.sha256 });
    // A large binary takes as long to copy as to give its schema, so both happen at once.
    const keeping = keepBinary(pin, context);
    return withSchema({ entry, release, provider }).finally(() => keeping);
  }

  function wrappedBy(entry: LockedProvider, key: string): LockedProvider {
    const wrapped = entries.find((other) => other.key === key);
    let reached = wrapped;
    while (reached && reached !== entry) reached = wraps.get(reached);
    if (!wrapped || reached) {
      const reason = wrapped
        ? "which leads back to it. A chain of patches must end at a provider that is not a patch."
        : `which the manifest does not have.${didYouMean(
            key,
            entries.map((other) => other.key),
          )}`;
      refuse(
        [
          {
            at: ["providers", entry.key, "import"],
            message: `The provider "${entry.key}" patches "${key}", ${reason}`,
          },
        ],
        locate,
      );
    }
    wraps.set(entry, wrapped as LockedProvider);
    return wrapped as LockedProvider;
  }

  async function openModule(entry: LockedProvider, pin: LockedFile): Promise<Opened> {
    const { loadBundle } = await import("../authoring/index.js");
    const { path, sha256 } = await findModule(entry.key, pin, context);
    if (sha256 !== pin.sha256 && !process.env.TFMUX_RELOAD) {
      const { warn = (text: string) => process.stderr.write(`warning: ${text}\n`) } = context.install;
      warn(
        `${pin.path} has changed since this package was added, and no copy of it is left. It is used as it is now, as an upgrade of the provider "${entry.key}".`,
      );
    }
    const module = await loadBundle(path, entry.key);
    // Refuse a faulty definition only when the manifest is read. A stored package must still be able to
    // delete its resources.
    const faults = locate && !("release" in entry) ? (module.faults ?? []) : [];
    refuse(
      faults.map((message) => ({ at: ["providers", entry.key, "import"], message })),
      locate,
    );
    const create: typeof module.create = (wrapped) =>
      notingEdits(module.create(wrapped), resolve(context.root, pin.path), sha256);
    const own = releaseOf({ ...pin, sha256 });
    if (module.wraps === undefined) return withSchema({ entry, release: own, provider: create() });

    const beneath = await open(wrappedBy(entry, module.wraps));
    const call = (name: RoutedCall, request: Request<RoutedCall>): unknown =>
      context.call(beneath, name, request);
    const provider = create({ schema: beneath.schema, call: call as SubProvider["call"] });
    // The release names both the patch and the provider, so that a change to either counts as an upgrade.
    const { address, version, fingerprint } = beneath.release;
    const release = {
      address,
      version: `${version}+${own.version}`,
      fingerprint: `${fingerprint}+${own.fingerprint}`,
    };
    return withSchema({ entry, release, provider, beneath });
  }

  function open(entry: LockedProvider): Promise<Opened> {
    const { pin } = entry;
    const opening =
      openings.get(entry) ?? once(() => (pin.kind === "import" ? openModule(entry, pin) : openBinary(entry)));
    openings.set(entry, opening);
    return opening();
  }

  return {
    open,
    close: async () => void (await Promise.allSettled(providers.map((provider) => provider.close()))),
  };
}
