"""Families of HTML elements."""

TEX = "x-tex"
"""Our own element, which holds a formula as TeX between its dollar signs."""
LABEL = "x-label"
"""Our own block, which names what follows it, as a tab does its panel."""
EMBED = "x-embed"
"""Our own stand-in for a frame, a player or a drawing. It has a `kind`, an `alt` and a `src`."""
EMBED_KINDS = frozenset({"Audio", "Frame", "Image", "Video"})

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

BLOCK_LEVEL = HEADINGS | frozenset(
    f"""address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p
    pre search section summary table tbody td tfoot th thead tr ul {LABEL}""".split()
)

WITHOUT_PROSE = frozenset(
    """audio canvas datalist embed iframe input map noembed noframes object rp script select style
    svg template textarea title video""".split()  # noqa: SIM905
)
"""Whatever text is inside these is not shown as text."""

CODE = frozenset({"code", "kbd", "samp", "tt"})
CELLS = frozenset({"td", "th"})
