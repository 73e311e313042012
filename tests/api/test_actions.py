"""An action is stored as its text, so that text must give the same action again."""

from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from local_websearch import Action


@given(st.sampled_from(["click", "Wait ", "SCROLL"]), st.text(" \n\"'“”:a1²", max_size=8))
@example("click", '" "')
@example("click", "\"'Load more'\"")
def test_an_action_survives_its_text(kind, text):
    action = None
    with suppress(ValueError):
        action = Action.parse(f"{kind}:{text}")
    assert action is None or (Action.parse(str(action)) == action and "\n" not in str(action))
