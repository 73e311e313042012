import pytest

from local_websearch.config.profiles import ProfileError, Profiles
from local_websearch_profiles import register_profiles

MINE = """\
schema: 1
name: mine
extends: v2
providers: [bing, brave]
hedge_after: 500ms
domains: {block: [spam.example]}
intents:
  technical:
    execution: fallback
"""


@pytest.fixture
def profiles(tmp_path):
    return Profiles({file.stem: file for file in register_profiles()}, tmp_path)


@pytest.fixture
def load(profiles, tmp_path):
    def load(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return profiles.load(str(path))

    return load


def test_extends_changes_only_the_keys_that_are_named(load, profiles):
    mine, v2 = load(MINE), profiles.load("V2")
    assert (mine.providers, mine.hedge_after) == (("bing", "brave"), 0.5)
    assert (mine.specialists, mine.extractors) == (v2.specialists, v2.extractors)
    assert mine.intents["technical"].execution == "fallback"
    assert mine.intents["technical"].prefer == v2.intents["technical"].prefer
    assert mine.intents["news"] == v2.intents["news"]


def test_a_profile_of_two_lines_behaves_like_v1(load, profiles):
    own = {"name", "description"}
    minimal = load("schema: 1\nname: bare\n").model_dump(exclude=own)
    assert minimal == profiles.load("v1").model_dump(exclude=own)


@pytest.mark.parametrize(
    "saved",
    [
        MINE.encode("utf-8-sig"),
        MINE.encode("utf-16"),
        MINE.replace("\n", "\r\n"),
        MINE.replace(" ", "\xa0"),
        MINE.replace("fallback", "Fallback").replace("bing", "BING").replace("v2", "V2"),
        MINE.replace("500ms", "0.5 S").replace("spam.example", "https://WWW.Spam.example/x"),
        MINE.replace("[bing, brave]", "bing, brave").replace("technical", "Technical"),
        "---\n" + MINE.replace("schema: 1", 'Schema: "1"') + "options:\n  # none yet\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(load, saved):
    assert load(saved).model_dump(exclude={"extends"}) == load(MINE).model_dump(exclude={"extends"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("providers:", "provider:", "line 4: provider: unknown key; did you mean providers?"),
        ("500ms", "soon", "line 5: hedge_after: expected a duration"),
        ("fallback", "parallel", "line 9: intents.technical.execution: expected 'fallback' or"),
        ("execution: fallback", "primaries: 0", "line 9: intents.technical.primaries: expected"),
        ("v2", "v9", "line 3: extends: no profile is named v9"),
        ("v2", "mine.yaml", "line 3: extends: mine.yaml comes back round to itself"),
        ("schema: 1", "schema: 2", "line 1: schema 2 is unknown"),
        ("name: mine\n", "", "line 1: name: this key is required"),
        ("hedge_after: 500ms", "providers: [a]", "line 5: providers is given twice"),
        ("[bing, brave]", "[bing, *]", 'a star needs quotes: "*"'),
        ("[bing, brave]", "[bing, brave", "flow sequence from line 4"),
        ("[bing, brave]", "{a: b}", "line 4: providers: expected a list of names"),
        ("[bing, brave]", "&loop [*loop]", "line 4: nested too deeply"),
        ("  technical", "\ttechnical", "line 8: found character '\\t'"),
        ("spam.example", "two words", "line 6: domains.block: expected one host name"),
        ("500ms", "!!python/name:os.system", "line 5: could not determine a constructor"),
        ("500ms", "\x01", "line 5: special characters are not allowed"),
        (MINE, "", "line 1: expected keys"),
    ],
)
def test_a_mistake_names_file_line_and_cause(load, old, new, message):
    with pytest.raises(ProfileError, match=r"mine\.yaml, line") as raised:
        load(MINE.replace(old, new))
    assert message in str(raised.value)


def test_a_profile_in_the_configuration_folder_goes_by_its_name(load, tmp_path):
    load(MINE)
    registered = {file.stem: file for file in register_profiles()}
    assert Profiles(registered, tmp_path).load("Mine").providers == ("bing", "brave")
    (tmp_path / "mine.yaml").rename(tmp_path / "v2.yaml")
    mine = Profiles(registered, tmp_path).load("v2")
    assert (mine.name, mine.specialists[0]) == ("mine", "stackexchange")
