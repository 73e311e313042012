"""Pages that show their content only after a wait, a scroll or a click."""

import re

from tests.support.pages import PROSE, page


def scripted(body, script, title="Harbour"):
    """A page whose script has `$(id)`, and `row(n)` for the text of a list's row."""
    helpers = (
        "const $ = (id) => document.getElementById(id);"
        "const row = (n) => `Berth ${n} is let to a boat for the whole of this season.`;"
    )
    return page(title, body) + f"<script>{helpers}{script}</script>"


def berths(content):
    return [int(number) for number in re.findall(r"Berth (\d+) ", content)]


def growing_list(total, *, keeps=None, button=False):
    """Gives ten more rows at a time, and drops the oldest beyond `keeps`."""
    trigger = (
        "$('more').onclick = () => setTimeout(load, 50)"
        if button
        else "onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 50 && load()"
    )
    return scripted(
        "<style>li { height: 90px }</style><ul id=list></ul>"
        + ("<button id=more>Load more</button>" if button else ""),
        f"""let next = 0;
        function load() {{
          for (let i = 0; i < 10 && next < {total}; i++)
            $('list').insertAdjacentHTML('beforeend', `<li>${{row(next++)}}</li>`);
          while ($('list').children.length > {keeps or "Infinity"}) $('list').firstChild.remove();
          if (next === {total}) $('more')?.remove();
        }}
        load(); {trigger}""",
    )


def virtual_lists(total):
    """Two panes that draw only the rows in view: one anew, one in the elements that it has.

    Rows 40 to 42 read alike.
    """
    pane = (
        "<div class=pane style='height: 400px; overflow: auto'>"
        f"<div style='position: relative; height: {total * 20}px'></div></div>"
    )
    return scripted(
        f"<p>{PROSE}</p>{pane * 2}",
        f"""document.querySelectorAll('.pane').forEach((pane, reuses) => {{
          const rows = pane.firstChild;
          pane.onscroll = () => {{
            const first = Math.min({total} - 22, Math.floor(pane.scrollTop / 20));
            if (!reuses) rows.replaceChildren();
            for (let i = 0, n = first; i < 22; i++, n++) {{
              const box = rows.children[i] ?? rows.appendChild(document.createElement('p'));
              box.textContent = row(n > 40 && n < 43 ? 40 : n);
              box.style = `position: absolute; margin: 0; transform: translateY(${{n * 20}}px)`;
            }}
          }};
          pane.onscroll();
        }})""",
    )


def consent(*answers):
    """A dialog that tells the site its answer, and only then lets the page fill in."""
    buttons = "".join(f"<button onclick='answer(this)'>{each}</button>" for each in answers)
    return scripted(
        f"<p>{PROSE}</p><p id=rest></p><div id=box style='position: fixed; inset: 0'>"
        f"<p>We and our partners use cookies.</p>{buttons}</div>",
        """function answer(button) {
          fetch('/answer?said=' + button.textContent);
          $('box').remove();
          $('rest').append('The bar is dredged in May.');
        }""",
    )
