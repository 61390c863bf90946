name: typescript-provider
runtime: yaml
description: A provider of text files, written in TypeScript
