schema: 1
name: mdn
extends: v1
description: MDN first, then the usual engines when it finds nothing.

providers: [mdn, searxng, brave_api, duckduckgo, brave, yahoo, bing]

intents:
  technical:
    prefer: [mdn, searxng, brave_api, brave, duckduckgo]
