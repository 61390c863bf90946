declare module "hpack.js" {
  interface Decompressor {
    write(block: Uint8Array): void;
    execute(): void;
    read(): { name: string; value: string } | null;
    on(event: "error", listener: (error: Error) => void): void;
  }
  const hpack: { decompressor: { create(options: { table: { size: number } }): Decompressor } };
  export default hpack;
}
