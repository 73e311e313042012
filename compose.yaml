# HTTP_AUTH_TOKEN=... docker compose up
# With your own engine: also set SEARXNG_SECRET and SEARXNG_BASE_URL=http://searxng:8080,
# and add --profile searxng.
services:
  websearch:
    build: .
    image: local-websearch-mcp
    # The server refuses to start on this address until HTTP_AUTH_TOKEN is set.
    command: [serve, --http, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    environment:
      HTTP_AUTH_TOKEN: ${HTTP_AUTH_TOKEN:-}
      HTTP_ALLOWED_HOSTS: ${HTTP_ALLOWED_HOSTS:-}
      SEARCH_PROFILE: ${SEARCH_PROFILE:-}
      SEARCH_PROVIDERS: ${SEARCH_PROVIDERS:-}
      SEARXNG_BASE_URL: ${SEARXNG_BASE_URL:-}
      CONTACT: ${CONTACT:-}
      RATE_LIMIT_SEARCH_PER_MIN: ${RATE_LIMIT_SEARCH_PER_MIN:-}
      RATE_LIMIT_FETCH_PER_MIN: ${RATE_LIMIT_FETCH_PER_MIN:-}
    volumes:
      - data:/app/data
      - models:/app/models
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')
      interval: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: on-failure:3

  searxng:
    image: searxng/searxng
    profiles: [searxng]
    environment:
      SEARXNG_SECRET: ${SEARXNG_SECRET:-}
    configs:
      - source: searxng
        target: /etc/searxng/settings.yml
    restart: unless-stopped

configs:
  searxng:
    content: |
      use_default_settings: true
      server:
        limiter: false
      search:
        formats: [html, json]
      # With its defaults alone, many searches come back empty. These two are reported to answer
      # where the others are blocked. Bing stays off, since SearXNG passes its decoys on.
      engines:
        - {name: yahoo, disabled: false}
        - {name: duckduckgo web, disabled: false}

volumes:
  data:
  models:
