schema: 1
name: v1
description: The TypeScript server's routing; your own SearXNG or Brave key leads once set up.

providers: [searxng, brave_api, duckduckgo, brave, yahoo, bing]
specialists: []
reserves: [keenable, exa, parallel]
categories:
  news: [bing_news]
  papers: [openalex, pubmed, arxiv]
  code: [stackexchange, github]
hedge_after: 2.5s
rest: 3m
classifiers: [rules, embedding]
rerankers: [cross_encoder, bm25]
fetchers: [github, stackexchange, arxiv, feed, "*"]
extractors: [blocks, readability, whole]
translators: [marian]
network: true

intents:
  technical:
    execution: aggregate
    prefer: [searxng, brave_api, brave, google, bing, duckduckgo]
    primaries: 2
    cache_ttl: 24h
  research:
    execution: aggregate
    prefer: [searxng, brave_api, brave, google, bing, duckduckgo]
    primaries: 3
    cache_ttl: 24h
  commercial:
    execution: aggregate
    prefer: [searxng, brave_api, brave, google, bing, duckduckgo]
    primaries: 3
    cache_ttl: 1h
  news:
    execution: aggregate
    prefer: [searxng, brave_api, google, bing, brave, duckduckgo]
    primaries: 3
    cache_ttl: 15m
  shopping:
    execution: aggregate
    prefer: [searxng, brave_api, google, bing, duckduckgo, brave]
    primaries: 2
    cache_ttl: 1h
  local:
    execution: aggregate
    prefer: [searxng, brave_api, google, bing, duckduckgo, brave]
    primaries: 2
    cache_ttl: 1h
  navigational:
    execution: fallback
    prefer: [searxng, brave_api, google, bing, duckduckgo, brave]
    cache_ttl: 24h
  general:
    execution: fallback
    cache_ttl: 1h
