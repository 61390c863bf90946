/** `npm run soak`: random operations under faults, or with `--upgrades`, random upgrades. */
await import(process.argv.includes("--upgrades") ? "./upgrades/main.js" : "./faults.js");
