import math

import pytest

from local_websearch import Document
from local_websearch_plugins.quoting.index import PageIndexes
from local_websearch_plugins.quoting.names import Missing, missing_names

MANUAL = Document(
    title="Tidal reference",
    content="\n\n".join(
        [
            "New in Tidal 3.9. Changed in version 3.11.",
            *(f"`tides.{name}()`\n: Does so." for name in ("rise", "fall", "turn")),
            *(f"`gauge_{name}`\n: A setting." for name in ("depth", "read_timeout", "unit")),
            "`predict(port)`\n: A method. It may override the `poolSize`.",
            "`--[no-]verify`\n: See check-ref-format.",
            "`TIDAL_<PORT>_OFFSET`\n: For each port.",
        ]
    ),
)
INDEXES = PageIndexes().of([MANUAL], math.inf)


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("What is the default value of lock_timeout in Tidal?", "lock_timeout"),
        ("gauge_read default", "gauge_read"),
        ("how can I make gauge_drift smaller on a very busy station", "gauge_drift"),
        ("tidal init --ref-format=table for a brand new empty repository", "--ref-format"),
        ("what does `tides.override` do", "tides.override"),
        ("tidal unhex() function", "unhex"),
        ("tidal GeneratedField", "GeneratedField"),
        ("how do tides rise in Tidal 3.13", "3.13"),
        ("how do tides rise in Tidal 4.0", "4.0"),
    ],
)
def test_a_name_that_is_asked_for_and_on_no_page_is_missing(question, name):
    assert missing_names(question, INDEXES) == Missing(asked_for=(name,))


@pytest.mark.parametrize(
    "question",
    [
        "GAUGE_DEPTH default",
        "tides.rise vs tides.predict",
        "--verify or --no-verify",
        "TIDAL_WHITBY_OFFSET",
        "poolSize in Tidal 3.11",
        "why is 0.1 + 0.2 not 0.3",
        "KeyError: 'station_id' in load_stations",
        "fatal: no such gauge_file",
        'it fails\n  File "x", line 2, in load_all',
        "read /srv/tide_data/new_ports.csv",
        "connect to db.example.com with config.yaml",
        "is my table order_items slow",
        "test my_app",
        "tides.rise(first_port)",
        "high_water = tides.rise()",
        "gauge_unit=cubic_feet",
    ],
)
def test_names_that_are_there_or_are_the_askers_own_are_not(question):
    assert missing_names(question, INDEXES) == Missing()


@pytest.mark.parametrize(
    ("question", "name"),
    [
        ("raise stock_count by one without a race between two writers", "stock_count"),
        ("how do tides rise in Tidal 3.10", "3.10"),
    ],
)
def test_a_name_that_may_be_either_is_only_mentioned(question, name):
    assert missing_names(question, INDEXES) == Missing(mentioned=(name,))
