# Any Debian image whose python3 is 3.11 to 3.14, with venv.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE

# tini reaps the helper processes that Chromium leaves to process 1. Playwright's Node needs libatomic1.
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium libatomic1 tini \
    && rm -rf /var/lib/apt/lists/*

# A comma list, such as ocr. The image's user cannot add one later.
ARG EXTRAS=
COPY pyproject.toml README.md LICENSE /src/
COPY core /src/core
COPY plugins/local_websearch_plugins /src/plugins/local_websearch_plugins
COPY profiles /src/profiles
# hf-xet is huggingface-hub's other transport, which the server switches off.
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir "/src${EXTRAS:+[$EXTRAS]}" \
    && /opt/venv/bin/pip uninstall --yes hf-xet \
    && rm -rf /src

RUN useradd --create-home --uid 1000 app \
    && install -d -o app -g app /app/data /app/models
USER app
WORKDIR /app
ENV PATH=/opt/venv/bin:/usr/local/bin:/usr/bin:/bin \
    CACHE_DB_PATH=/app/data/store.db \
    MODEL_CACHE_DIR=/app/models \
    XDG_DATA_HOME=/app/data
VOLUME ["/app/data", "/app/models"]
EXPOSE 8000

# With no arguments it serves stdio: docker run -i --rm local-websearch-mcp
ENTRYPOINT ["tini", "--", "local-websearch-mcp"]
