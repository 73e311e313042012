"""Makes other people's text fit on one line of ours."""

from local_websearch.read.invisible import strip_invisible


def one_line(text: str, most: int) -> str:
    line = " ".join(strip_invisible(text).split())
    if len(line) <= most:
        return line
    # At a word's end, if one is near: few words are longer than this.
    space = line.rfind(" ", most - 30, most)
    return f"{line[: space if space > 0 else most - 1]}…"
