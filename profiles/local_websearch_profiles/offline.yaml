schema: 1
name: offline
description: Searches only the library and sends nothing anywhere.
extends: v1

providers: [library]
classifiers: [rules]
fetchers: ["*"]
network: false
