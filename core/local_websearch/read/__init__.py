"""From a URL to Markdown: fast paths, HTTP, extraction, the browser, parts."""
