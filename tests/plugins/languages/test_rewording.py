import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch_plugins.languages.rewording import cache_text, same_question

SAME = """
Rust 1.80 Changelog | rust 1.80 changelog?
how do I sort a map in go | how to sort a map in go
what's the population of Chile | population of Chile
population of Chile | Chile population
trains from Oslo to Bergen | Oslo to Bergen trains
configuring redis on alpine | how to configure redis on alpine
Nvidia’s market value | market value of Nvidia
best tents for winter | best tent for winter
mercury versus venus | mercury vs. venus
ÇANAKKALE KÖPRÜSÜ ÜCRETİ | canakkale koprusu ucreti
IŞIK HIZI | ışık hızı
Konya nüfusu nedir | Konya nüfusu
Trabzon gezilecek yerler | gezilecek yerler Trabzon
¿cuál es la moneda de Japón? | moneda de Japón
Mietpreise in München | München Mietpreise
world cup winner 2022 | 2022 world cup winner
東京 天気？ | 東京 天気
"""
DIFFERENT = """
C tutorial | C++ tutorial
C tutorial | C# tutorial
learn C | learn C#
.NET logging | net logging
node 18 fetch | node 20 fetch
1.5 cups in ml | 15 cups in ml
-5 celsius in kelvin | 5 celsius in kelvin
10 km in miles | 10 miles in km
km in miles | miles in km
usd to eur | eur to usd
usd eur | eur usd
2 ^ 3 | 3 ^ 2
5! | 5
javascript ?? operator | javascript ?. operator
javascript == meaning | javascript === meaning
rust println! | rust println
flights to Rome | flights from Rome
flights from Rome | Rome flights
vuelos a Lima | vuelos de Lima
vitamin a deficiency | vitamin deficiency
hepatitis A | hepatitis
how to treat hepatitis a infection | how to treat hepatitis infection
the who | who
python for loop | python loop
python is operator | python in operator
history of science | science of history
philosophy of computer science | computer science of philosophy
glass of wine calories | wine glass calories
video game music | music video game
chocolate milk cake | cake chocolate milk
dog bites man | man bites dog
windows 10 tips | 10 tips windows
windows repair | window repair
pandas tutorial | panda tutorial
https proxy | http proxy
apple news | apple new
Robin Williams films | Robin William films
what is phishing | how to phish
what is a fish | how to fish
who founded Intel | when was Intel founded
reading weather | read weather
coffee with milk | coffee without milk
cats and dogs | cats or dogs
"red hot" peppers | red hot peppers
"to be or not" | "be or not"
schön früh | schon früh
Atatürk ne zaman öldü | Atatürk ne zaman oldu
İzmir'den uçak | İzmir'e uçak
100 Mbps download time | 100 MBps download time
"""


def pairs(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("a", "b"), pairs(SAME))
def test_rewordings_are_the_same_question(a, b):
    assert same_question(a, b)


@pytest.mark.parametrize(("a", "b"), pairs(DIFFERENT))
def test_near_misses_are_not(a, b):
    assert not same_question(a, b)


def test_case_accents_and_framing_do_not_reach_the_embedder():
    assert cache_text("IŞIK HIZI nedir?") == cache_text("isik hizi")


tokens = st.sampled_from(f"{SAME} {DIFFERENT}".split()) | st.text(max_size=4)
queries = st.lists(tokens, max_size=6).map(" ".join)


@given(queries, queries)
def test_any_query_equals_itself_and_the_order_of_two_does_not_matter(a, b):
    assert same_question(a, a)
    assert same_question(a, b) == same_question(b, a)
    assert not same_question(f"{a} 71", f"{a} 72")
    assert bool(cache_text(a)) or not any(map(str.isalnum, a))


def test_a_lone_accent_is_a_word_like_any_other():
    assert not same_question("tides \u0301 march 2024", "march tides 2024 ebb")
