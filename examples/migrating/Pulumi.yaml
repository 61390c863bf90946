name: migrating
runtime: yaml
description: A stack that moves from Pulumi's dynamic bridge to tfmux, and back
