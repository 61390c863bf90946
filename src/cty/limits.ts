/** How deep a value or type may nest. Far above any real schema, and far below the call stack's limit. */
export const MAX_DEPTH = 512;

/** The largest decimal exponent of a number. Numbers are written out in full, so this bounds their text. */
export const MAX_EXPONENT = 4096;

/** How many values one encoded document may hold, which bounds the memory that decoding takes. */
export const MAX_VALUES = 4_000_000;
