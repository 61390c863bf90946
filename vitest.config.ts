import { defineConfig } from "vitest/config";

const setupFiles = ["test/support/setup.ts"];

/** A suite that runs real engines and providers, which its global set-up builds or fetches first. */
const withEngines = (name: string, minutes: number) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    setupFiles,
    // The engines and providers are short-lived Go programs, which need not collect garbage often.
    env: { GOGC: "400" },
    globalSetup: ["test/support/global-setup.ts"],
    testTimeout: minutes * 60_000,
    hookTimeout: minutes * 60_000,
  },
});

export default defineConfig({
  test: {
    // One more than CI's cores, since engines spend part of their time waiting.
    maxWorkers: 3,
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.ts"], setupFiles, testTimeout: 120_000 } },
      withEngines("e2e", 5),
      withEngines("cross", 10),
      withEngines("aws", 20),
      withEngines("windows", 20),
    ],
  },
});
