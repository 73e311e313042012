"""A question on a data file that is too long to index whole."""

import json
import math

import pytest

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.json import Json
from local_websearch_plugins.extractors.text import Text
from local_websearch_plugins.quoting.index import PageIndexes
from tests.support.pages import PROSE


@pytest.mark.parametrize(("extractor", "indent"), [(Json, None), (Text, 1)])
def test_the_part_with_its_words_is_indexed_wherever_it_is(extractor, indent):
    rows = [{"id": number, "log": PROSE} for number in range(3_100_000 // len(PROSE))]
    rows[-9]["log"], rows[-900]["log"] = "The lighthouse was painted in 1987.", "Violin varnish."
    body = json.dumps(rows, indent=indent)
    document, indexes = extract(extractor, reply(body, media_type="text/plain")), PageIndexes()
    for question, answer in (("painting lighthouses", "painted in 1987"), ("violin", "varnish")):
        (index,) = indexes.of([document], math.inf, question)
        (unit,) = (each for each in index.units if answer in each.text)
        assert answer in body[unit.start : unit.end]
        assert sum(len(each.text) for each in index.units) < len(body) / 5
