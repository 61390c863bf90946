import { groupBy } from "../../../../base/group-by.js";
import { applySplices, type HclFile, keepLayout, type Splice } from "../../../../hcl/index.js";
import { type ChangeSet, spliced } from "../../../changeset/change-set.js";

export type FileSplice = Splice & { readonly file: HclFile };

/**
 * Applies splices to files that were read with `base` in place. Each edited top-level block is realigned, so
 * that a block that `fmt` accepted is still accepted.
 */
export function withSplices(base: ChangeSet, all: readonly FileSplice[]): ChangeSet {
  return new Map(
    groupBy(all, ({ file }) => [file.path]).map(([path, splices]) => {
      const { body, text } = (splices[0] as FileSplice).file;
      const blocks = body.blocks();
      const blockOf = ({ start, end }: Splice) =>
        blocks.find((one) => one.start < start && end <= one.end && start < one.end);
      const realigned = groupBy(splices, (one) => [blockOf(one)]).flatMap(
        ([block, own]): Splice | Splice[] => {
          if (!block) return own;
          const { start, end } = block;
          const within = own.map((one) => ({ ...one, start: one.start - start, end: one.end - start }));
          const before = text.slice(start, end);
          return { start, end, text: keepLayout(before, applySplices(before, within)) };
        },
      );
      return [path, spliced(base, path, realigned)];
    }),
  );
}
