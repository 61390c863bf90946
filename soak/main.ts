/** `npm run soak`: random operations under faults; with `--upgrades`, random upgrades; with `--edits`, random edits. */
if (process.argv.includes("--upgrades")) await import("./upgrades/main.js");
else if (process.argv.includes("--edits")) await import("./edits/main.js");
else await import("./faults.js");
