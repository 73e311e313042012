"""Families of HTML elements."""

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

BLOCK_LEVEL = HEADINGS | frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p
    pre search section summary table tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)

WITHOUT_PROSE = frozenset(
    """audio canvas datalist embed iframe input map noembed noframes object rp script select style
    svg template textarea title video""".split()  # noqa: SIM905
)
"""Whatever text is inside these is not shown as text."""

CODE = frozenset({"code", "kbd", "samp", "tt"})

TEX = "x-tex"
"""Our own element, which holds a formula as TeX between its dollar signs."""
