from datetime import date

import pytest

from local_websearch.serve.search_tool import is_stale

TODAY = date(2026, 5, 31)


@pytest.mark.parametrize(
    ("published", "today", "stale"),
    [
        (date(2024, 5, 31), TODAY, False),
        (date(2024, 5, 30), TODAY, True),
        (date(2026, 2, 28), date(2028, 2, 29), False),
        (date(2026, 2, 27), date(2028, 2, 29), True),
    ],
)
def test_stale_is_more_than_24_calendar_months(published, today, stale):
    assert is_stale(published, today) is stale
