/** For each accepted difference, the cross-test whose long run fails once no case needs it. */
export const NEEDED = {
  lifecycle: [
    "a dependent that is replaced is not planned as an update again",
    "a new object is planned without the update's private bytes",
    "a refresh or destroy runs no program",
    "a replaced object is deleted with its own private bytes",
    "a replaced object is planned again",
    "ignored paths have their old values",
    "nothing is validated before its references are known",
    "what was read is upgraded and planned",
  ],
  upgrades: [
    "a read that changes only private bytes is not saved",
    "the gate asks the earlier release",
    "the earlier release is asked for drift",
    "what was just read is not upgraded again",
  ],
  identity: [
    "a read tries whether private bytes are taken as JSON",
    "a delete always gets the identity",
    "an import asks which inputs it needs",
    "the gate reads what has moved",
    "what a move returns is not upgraded",
  ],
};
