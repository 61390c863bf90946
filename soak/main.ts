/** `npm run soak`: random operations under faults; with `--upgrades`, random upgrades; with `--edits`, random edits. */
const chosen = ["upgrades", "edits"].find((name) => process.argv.includes(`--${name}`));
await import(chosen ? `./${chosen}/main.js` : "./faults.js");
