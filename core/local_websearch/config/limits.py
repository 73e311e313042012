"""The stated limits. Past one, a call fails quickly with an error that names it."""

CALL_SECONDS = 45.0  # Several clients give up on a call after 60 s.
QUERY_CHARACTERS = 2_000  # Room for a pasted error message.
URL_CHARACTERS = 8_192  # What common servers take on a request line.
REDIRECTS = 10  # Sign-in and consent flows take a handful; more is a loop.
HTML_BYTES = 10_000_000  # Parsing that much takes about 500 MB.
DOCUMENT_BYTES = 50_000_000  # What an ordinary connection downloads within a call.
WORKER_BYTES = 1_000_000_000  # Twice what the largest page needs.
STORE_BYTES = 500_000_000  # Thousands of pages, and little of a laptop's disk.
LIBRARY_ADD_BYTES = 500_000_000  # Of text: the manuals of a few dozen large projects.
RECENT_SECONDS = 3600  # A stored copy that is older says its age.
LEAST_FRESH_SECONDS = 60  # Whatever a site says, a run of calls on one page downloads it once.
TITLE_CHARACTERS = 200  # Room for a paper's title. Anything longer misuses the field.
RESULTS = 20  # The most that an engine gives at once.
PART_CHARACTERS = 100_000  # About the 25,000 tokens at which clients cut a result.
QUOTATION_CHARACTERS = 600  # A paragraph, which is what rerankers were trained on.

# Calls a minute, unless the user sets others. Over HTTP, a chat application may send five searches
# and fifty pages for one message, and there is room for four such messages.
RATES = {"web_search": 10, "fetch_content": 20}
HTTP_RATES = {"web_search": 30, "fetch_content": 200}

# What one call can do within the default rate limits and the engines' bursts.
RESULT_PAGES = 5
QUERIES = 5
URLS = 10
ACTIONS = 8

# Each included domain becomes an operator, and engines cut a query at about 32 words. Most of the
# excluded ones are never sent.
INCLUDED_DOMAINS = 10
EXCLUDED_DOMAINS = 100
