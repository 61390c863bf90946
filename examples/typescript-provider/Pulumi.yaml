name: typescript-provider
runtime: yaml
description: Queues in a help desk, from a provider written in TypeScript
