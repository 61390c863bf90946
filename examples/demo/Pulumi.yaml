name: demo
runtime: yaml
description: Two releases of the random provider, and the tls provider, as one package
