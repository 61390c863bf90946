import type { Key } from "openpgp";
import { messageOf, TfmuxError } from "../base/index.js";
import { DEFAULT_HOST } from "./address.js";
import type { Context } from "./context.js";
import { loadOpenpgp } from "./openpgp.js";
import { type Build, describeBuild } from "./source.js";

/** OpenTofu's policy: only its own registry may serve a provider for which it knows no key. */
export function needsSignature(build: Build, keys: readonly string[], { env, warn }: Context): boolean {
  if (keys.length > 0) return true;
  if (!build.address.startsWith(`${DEFAULT_HOST}/`) || env.OPENTOFU_ENFORCE_GPG_VALIDATION === "true") {
    throw new TfmuxError(
      "install",
      `${describeBuild(build)} is refused: its registry names no signing key. Ask its author to sign it, or put a copy that you trust in a mirror.`,
    );
  }
  warn(
    `${build.address} ${build.version} is not signed. OPENTOFU_ENFORCE_GPG_VALIDATION=true refuses such providers.`,
  );
  return false;
}

/** Throws unless one of the registry's keys made this detached signature. As in OpenTofu, expiry only warns. */
export async function checkSignature(
  build: Build,
  signed: { document: Uint8Array; signature: Uint8Array; keys: readonly string[] },
  { env, warn }: Context,
): Promise<void> {
  const refuse = (reason: string): TfmuxError =>
    new TfmuxError(
      "install",
      `The signature of ${describeBuild(build)} is not valid (${reason}). Nothing was installed; tell the provider's author.`,
    );
  const outcome = await verify(signed).catch((error) => {
    throw refuse(messageOf(error));
  });
  if (outcome === "valid") return;
  if (env.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true")
    throw refuse("its key has expired, and OPENTOFU_ENFORCE_GPG_EXPIRATION is set");
  warn(`The key that signed ${build.address} ${build.version} has expired.`);
}

async function verify(signed: Parameters<typeof checkSignature>[1]): Promise<"valid" | "expired"> {
  const pgp = await loadOpenpgp();
  const config = {
    // OpenTofu takes DSA, short RSA keys, every curve and SHA-1, and releases that were signed so are still in use.
    rejectPublicKeyAlgorithms: new Set<never>(),
    rejectCurves: new Set<never>(),
    minRSABits: 0,
    rejectMessageHashAlgorithms: new Set([pgp.enums.hash.md5, pgp.enums.hash.ripemd]),
    // Publishers renew a key's self-signature long after a release.
    allowInsecureVerificationWithReformattedKeys: true,
  };
  const signature = await pgp.readSignature({ binarySignature: signed.signature });
  /** As in OpenTofu, keys are read in order, so one that is unreadable matters only before the right one. */
  async function* signers(): AsyncGenerator<Key> {
    for (const armoredKeys of signed.keys) {
      const keys = await pgp.readKeys({ armoredKeys }).catch((error) => {
        throw new Error(`the registry lists a key that cannot be read: ${messageOf(error)}`);
      });
      yield* keys.filter((key) => signature.getSigningKeyIDs().some((id) => key.getKeys(id).length > 0));
    }
  }
  let failure: unknown = new Error("no key that the registry lists made it");
  let expired = false;
  for await (const key of signers()) {
    try {
      const message = await pgp.createMessage({ binary: signed.document });
      // No date: a clock that is a little behind must not fail a fresh release.
      const { signatures } = await pgp.verify({
        message,
        signature,
        verificationKeys: key,
        config,
        date: null,
      });
      const { keyID } = await Promise.any(signatures.map(async (entry) => (await entry.verified) && entry));
      await key.getSigningKey(keyID, new Date(), undefined, { ...pgp.config, ...config });
      // As in OpenTofu, an expired signature is treated like an expired key.
      if (!signature.packets.some((packet) => packet.issuerKeyID.equals(keyID) && packet.isExpired()))
        return "valid";
      expired = true;
    } catch (error) {
      failure = error instanceof AggregateError ? (error.errors[0] ?? failure) : error;
      // openpgp looks at dates only once the signature itself has proved right.
      expired ||= /key is expired/i.test(messageOf(failure));
    }
  }
  if (expired) return "expired";
  throw failure;
}
