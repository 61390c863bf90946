name: provider-aliases
runtime: yaml
description: One provider, configured three ways by aliases in the manifest
