"""Makes a call with tavily-python for each line of standard input, and prints its outcome."""

import json
import sys

from tavily import TavilyClient  # type: ignore[import-not-found]

for line in sys.stdin:
    call = json.loads(line)
    client = TavilyClient(api_key=call["key"], api_base_url=call["base"])
    try:
        outcome = getattr(client, call["method"])(call["subject"], **call["options"])
    except Exception as error:  # noqa: BLE001 (the trial judges it)
        reply = getattr(getattr(error, "response", None), "text", "")
        outcome = {"raised": f"{type(error).__name__}: {error} {reply}"}
    print(json.dumps(outcome), flush=True)
