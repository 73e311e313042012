"""Reads what DOCX, XLSX and PPTX files draw alike: charts, as tables, and shapes' text."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from local_websearch_plugins.office import serials
from local_websearch_plugins.office.prepared import SUPERSCRIPT
from local_websearch_plugins.office.zipped import Archive, local_name, paragraphs_of
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks, pipe_table

_Points = dict[int, str]
"""Values by their place in a series. An empty point has no entry, and keeps its place."""


@dataclass(frozen=True, slots=True)
class _Series:
    name: str
    labels: _Points
    """Its categories, or the x of each point."""
    values: _Points
    sizes: _Points


def spell_out_runs(root: Any) -> None:
    """Marks superscripts, and puts Unicode in place of symbol fonts' codes."""
    for properties in root.iterfind(".//{*}r/{*}rPr"):
        latin, symbols = (
            font.get("typeface", "") if (font := properties.find(path)) is not None else ""
            for path in ("{*}latin", "{*}sym")
        )
        for text in properties.getparent().iterchildren("{*}t"):
            shown = symbol_fonts.decoded_private(text.text or "", symbols)
            if shown == text.text:
                shown = symbol_fonts.decoded(shown, latin)
            is_raised = properties.get("baseline", "0")[:1] in tuple("123456789")
            text.text = shown.join(SUPERSCRIPT) if is_raised else shown


def chart_markdown(archive: Archive, name: str, *, with_values: bool = True) -> str:
    """Returns the chart's title, the titles of its axes, and its table."""
    root = archive.tree(name, recover=True)
    is_1904 = root.find("{*}date1904[@val='1']") is not None
    series = list(_series(root, is_1904=is_1904)) if with_values else []
    titles = [
        (local_name(title.getparent()), " ".join(paragraphs_of(title)) or title.findtext(".//{*}v"))
        for title in root.iter("{*}title")
    ]
    heading = next((text for owner, text in titles if owner == "chart" and text), "")
    axes = [text for owner, text in titles if owner != "chart" and text]
    drawings = (part for part in archive.relations(name).values() if "/drawings/" in part)
    remarks = [
        text for part in drawings for text in paragraphs_of(archive.tree(part, recover=True))
    ]
    table = pipe_table(_rows(series)) if any(each.values for each in series) else ""
    return "\n\n".join(filter(None, (caption(heading, axes), table, *map(escape_blocks, remarks))))


def caption(title: str, axes: list[str]) -> str:
    """Returns the line that stands for a chart, above its table."""
    about = "; ".join(filter(None, (title, f"axes: {', '.join(axes)}" if axes else "")))
    return f"[Chart: {' '.join(about.split())}]" if about else "[Chart]"


def _series(root: Any, *, is_1904: bool) -> Iterator[_Series]:
    has_dates = root.find(".//{*}dateAx") is not None

    def points(holder: Any, *paths: str) -> _Points:
        source = next((each for path in paths for each in holder.iterfind(path)), None)
        if source is None:
            return {}
        usual = "d" if has_dates and local_name(source) == "cat" else ""
        return _points(source, usual, is_1904=is_1904)

    for number, series in enumerate(root.iter("{*}ser"), 1):
        if local_name(series.getparent()).startswith("filtered"):
            continue
        name = " ".join(points(series, "{*}tx").values()) or series.findtext("{*}tx/{*}v")
        yield _Series(
            name or f"Series {number}",
            points(series, "{*}cat", "{*}xVal"),
            points(series, "{*}val", "{*}yVal"),
            points(series, "{*}bubbleSize"),
        )
    # The kinds of chart that came in 2016, such as waterfalls, keep their values apart.
    data = {each.get("id"): each for each in root.iterfind("{*}chartData/{*}data")}
    for number, series in enumerate(root.iterfind(".//{*}series/{*}dataId/.."), 1):
        if (own := data.get(series.find("{*}dataId").get("val"))) is not None:
            name = series.findtext("{*}tx//{*}v") or f"Series {number}"
            yield _Series(name, points(own, "{*}strDim"), points(own, "{*}numDim"), {})


def _points(source: Any, usual_code: str, *, is_1904: bool) -> _Points:
    """Reads the stored values. Categories may have levels, of which the innermost comes first.

    `usual_code` is the format of numbers that have none of their own.
    """
    levels: list[_Points] = []
    for level in list(source.iter("{*}lvl")) or [source]:
        code = level.findtext(".//{*}formatCode") or level.get("formatCode", "")
        is_numeric = bool(code) or level.find(".//{*}numCache") is not None
        levels.append(found := {})
        for point in level.iter("{*}pt"):
            text = point.findtext("{*}v") or point.text or ""
            if point.get("idx", "").isdecimal() and text.strip():
                own = point.get("formatCode", code)
                own = usual_code if own in ("", "General") else own
                shown = _number(text, own, is_1904=is_1904) if is_numeric else text
                found[int(point.get("idx"))] = shown
    points, groups = {}, [""] * len(levels)
    for index in sorted({index for level in levels for index in level}):
        groups = [level.get(index, group) for level, group in zip(levels, groups, strict=True)]
        groups[0] = levels[0].get(index, "")
        points[index] = " ".join(filter(None, reversed(groups)))
    return points


def _number(text: str, code: str, *, is_1904: bool) -> str:
    try:
        value = float(text)
    except ValueError:
        return text
    if serials.is_date_format(code):
        return serials.written(value, code, is_1904=is_1904) or text
    return f"{100 * value:.12g}%" if "%" in serials.bare(code) else f"{value:.12g}"


def _rows(series: list[_Series]) -> Iterator[list[str]]:
    """Yields a column a series where they share their labels, and else a row a point."""
    labels = {index: label for each in series for index, label in each.labels.items()}
    has_sizes = any(each.sizes for each in series)
    if has_sizes or any(each.labels.items() - labels.items() for each in series):
        width = 4 if has_sizes else 3
        yield ["Series", "x", "y", "Size"][:width]
        for each in series:
            for index, value in sorted(each.values.items()):
                yield [each.name, each.labels.get(index, ""), value, each.sizes.get(index, "")][
                    :width
                ]
        return
    yield ["", *(each.name for each in series)]
    for index in sorted({*labels, *(index for each in series for index in each.values)}):
        label = labels.get(index, "") if labels else str(index + 1)
        yield [label, *(each.values.get(index, "") for each in series)]
