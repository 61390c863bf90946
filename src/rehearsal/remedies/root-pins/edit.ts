import { groupBy } from "../../../base/group-by.js";
import { applySplices, type HclFile, keepLayout, type Splice } from "../../../hcl/index.js";
import { type ChangeSet, spliced } from "../../changeset/change-set.js";

export type FileSplice = Splice & { readonly file: HclFile };

/** Applies splices to files that were read with `base` in place. A block that `fmt` accepted stays so. */
export function edited(base: ChangeSet, all: readonly FileSplice[]): ChangeSet {
  return new Map(
    groupBy(all, ({ file }) => [file.path]).map(([path, splices]) => {
      const { body, text } = (splices[0] as FileSplice).file;
      const blockOf = ({ start, end }: Splice) =>
        body.blocks().find((one) => one.start < start && end <= one.end && start < one.end);
      const blocks = [...new Set(splices.flatMap((one) => blockOf(one) ?? []))].map((block): Splice => {
        const { start, end } = block;
        const within = splices
          .filter((one) => blockOf(one) === block)
          .map((one) => ({ ...one, start: one.start - start, end: one.end - start }));
        const before = text.slice(start, end);
        return { start, end, text: keepLayout(before, applySplices(before, within)) };
      });
      return [path, spliced(base, path, [...blocks, ...splices.filter((one) => !blockOf(one))])];
    }),
  );
}
