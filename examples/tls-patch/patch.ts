import { patchProvider } from "tfmux";

// tls 3 stored "" and null where tls 4 plans null and false, and tls 4 takes that for a change.
export default patchProvider("tls").resource("tls_self_signed_cert", {
  read({ state }) {
    if (state.set_authority_key_id !== null) return; // tls 4 wrote it
    const filled = (name: object) => Object.fromEntries(Object.entries(name).filter(([, text]) => text));
    const subject = (state.subject as object[]).map(filled);
    return { subject, set_authority_key_id: false, set_subject_key_id: state.set_subject_key_id ?? false };
  },
});
