schema: 1
name: v2
description: Engines that answer without a browser come first, with specialists by intent.
extends: v1

specialists: [stackexchange, github, arxiv, wikipedia, bing_news]

intents:
  technical:
    prefer: [stackexchange, github, searxng, brave_api, brave, duckduckgo, yahoo]
    primaries: 4
  research:
    prefer: [arxiv, wikipedia, searxng, brave_api, brave, duckduckgo, yahoo]
    primaries: 4
  commercial:
    prefer: [searxng, brave_api, brave, duckduckgo, yahoo]
    primaries: 2
  news:
    prefer: [bing_news, searxng, brave_api, duckduckgo, brave, yahoo]
    primaries: 3
  shopping:
    prefer: [searxng, brave_api, duckduckgo, brave, yahoo]
  local:
    prefer: [searxng, brave_api, duckduckgo, brave, yahoo]
  navigational:
    prefer: [searxng, brave_api, duckduckgo, brave, yahoo]
