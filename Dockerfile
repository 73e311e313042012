FROM python:3.11-slim-bookworm

# tini reaps the helper processes that Chromium leaves to process 1.
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY core /src/core
COPY plugins/local_websearch_plugins /src/plugins/local_websearch_plugins
COPY profiles /src/profiles
RUN pip install --no-cache-dir /src && rm -rf /src

RUN useradd --create-home --uid 1000 app \
    && install -d -o app -g app /app/data /app/models
USER app
WORKDIR /app
ENV CACHE_DB_PATH=/app/data/store.db \
    MODEL_CACHE_DIR=/app/models \
    XDG_DATA_HOME=/app/data
VOLUME ["/app/data", "/app/models"]
EXPOSE 8000

# With no arguments it serves stdio: docker run -i --rm local-websearch-mcp
ENTRYPOINT ["tini", "--", "local-websearch-mcp"]
