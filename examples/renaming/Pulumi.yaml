name: renaming
runtime: yaml
description: A type gets a new token, and nothing is replaced
