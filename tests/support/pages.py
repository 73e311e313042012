"""Pages and result lists of our own making."""

from tests.support.engines import results_page

PROSE = (
    "The harbour office records the height of the water every hour, and prints the figures "
    "each morning for the boats that mean to cross the bar. "
)


def page(title, body):
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body>"
        '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'
        f"<main><article><h1>{title}</h1>{body}</article></main></body></html>"
    )


def article(title="Tides", fact="Spring tides follow the new moon."):
    return page(title, f"<p>{fact} {PROSE}</p><p>{PROSE * 2}</p>")


def manual(sections=40):
    """A long page. Section 27 alone says when the lighthouse was painted."""
    body = ""
    for number in range(sections):
        fact = "The lighthouse was last painted in 1987." if number == 27 else ""
        body += (
            f'<h2 id="s{number}">Station {number}</h2><p>Entry {number}. {PROSE * 3}</p>'
            f'<p id="p{number}">Remark {number}. {fact} {PROSE}</p>'
            f"<pre><code>level = read({number})\n\n# in metres\nprint(level)</code></pre>"
        )
    return page("Harbour manual", body)


def listing(engine, *urls):
    """A results page on tide tables, with a result for each URL."""
    rows = [(f"Tide tables {n}", url, "Times of high water.") for n, url in enumerate(urls)]
    return results_page(engine, rows)
