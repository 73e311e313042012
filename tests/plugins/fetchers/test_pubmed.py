from datetime import date

import pytest

from local_websearch import BlockedError, UnrecognisedError, WebSearchError
from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.pubmed import PubMed

PUBMED, PMC = "https://pubmed.ncbi.nlm.nih.gov/7/", "https://pmc.ncbi.nlm.nih.gov/articles/PMC9/"
RECORD = """<PubmedArticleSet><PubmedArticle><MedlineCitation><Article>
<Journal><JournalIssue><Volume>3</Volume><PubDate><Year>2020</Year><Month>Apr</Month>{day}</PubDate>
</JournalIssue><Title>Sea</Title></Journal><ArticleTitle>Tides and <i>Ulva</i></ArticleTitle>
{abstract}<AuthorList><Author><LastName>Kaya</LastName><ForeName>Ada</ForeName></Author>
<Author><CollectiveName>Tide Group</CollectiveName></Author></AuthorList></Article>
<CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><RefSource>Sea 2021</RefSource>
</CommentsCorrections></CommentsCorrectionsList></MedlineCitation><PubmedData>
<ArticleIdList><ArticleId IdType="pmc">PMC9</ArticleId></ArticleIdList><ReferenceList><Reference>
<ArticleIdList><ArticleId IdType="doi">10.1/cited</ArticleId></ArticleIdList></Reference>
</ReferenceList></PubmedData></PubmedArticle></PubmedArticleSet>"""
ARTICLE = """<pmc-articleset><article xmlns:m="http://www.w3.org/1998/Math/MathML"
xmlns:x="http://www.w3.org/1999/xlink"><front><article-meta>
<title-group><article-title>Tides</article-title></title-group><contrib-group>
<contrib contrib-type="author"><name><surname>Kaya</surname><given-names>Ada</given-names></name>
</contrib><contrib contrib-type="editor"><name><surname>Ed</surname></name></contrib>
</contrib-group><pub-date><day>9</day><month>3</month><year>2024</year></pub-date>
<abstract><p>In short.</p></abstract></article-meta></front>{}</article></pmc-articleset>"""
BODY = r"""<body><sec id="s1"><label>1</label><title>Methods</title><sec><title>Data</title>
<p>See <ext-link x:href="https://a.example/">this</ext-link> [<xref rid="r1">1</xref>]:
<inline-formula><alternatives><tex-math>\documentclass{minimal}\begin{document}$$a^2$$\end{document}
</tex-math><m:math><m:mi>a</m:mi></m:math></alternatives></inline-formula> and
<m:math><m:msub><m:mi>h</m:mi><m:mn>0</m:mn></m:msub></m:math>.</p>
<table-wrap><object-id>10.1/t1</object-id><label>Table 1</label><caption><p>Heights</p></caption>
<alternatives><graphic/><table><thead><tr><th>Port</th><th>m</th></tr></thead>
<tbody><tr><td>Dover</td><td>6<xref ref-type="table-fn">1</xref></td></tr></tbody></table>
</alternatives></table-wrap></sec></sec>
</body><back><ref-list><ref id="r1"><label>1</label><element-citation><person-group>
<name><surname>Bo</surname><given-names>B</given-names></name></person-group><source>Sea</source>
<year>1999</year></element-citation></ref></ref-list></back>"""


def test_a_record_with_its_labelled_abstract_and_its_retraction():
    abstract = '<Abstract><AbstractText Label="AIM">p &lt; 0.05</AbstractText></Abstract>'
    document = fetch(PubMed, PUBMED, reply(RECORD.format(day="<Day>2</Day>", abstract=abstract)))
    assert (document.title, document.published) == ("Tides and Ulva", date(2020, 4, 2))
    assert document.content == (
        "- RETRACTED in: Sea 2021\n- Authors: Ada Kaya, Tide Group\n- Journal: Sea 2020;3\n"
        f"- Full text: {PMC}\n\n## Abstract\n\n**AIM:** p < 0.05"
    )


def test_a_record_with_no_abstract_and_no_day():
    document = fetch(PubMed, PUBMED, reply(RECORD.format(day="", abstract="")))
    assert document.published is None
    assert "no abstract" in document.notes[0]


def test_an_article_keeps_its_sections_formulas_tables_and_references():
    document = fetch(PubMed, PMC, reply(ARTICLE.format(BODY)))
    assert (document.published, document.complete) == (date(2024, 3, 9), True)
    for part in (
        "- Authors: Ada Kaya\n",
        "## Abstract\n\nIn short.\n\n## 1 Methods\n\n### Data\n\nSee [this](https://a.example/)",
        "$a^2$ and $h_{0}$.",
        "Heights",
        "| Dover | 6^1 |",
        "## References\n\n1 Bo B. Sea. 1999",
    ):
        assert part in document.content
    assert "10.1/t1" not in document.content
    assert document.anchors["s1"] == document.content.index("## 1 Methods")


def test_an_article_whose_publisher_withholds_the_text_is_not_complete():
    document = fetch(PubMed, PMC, reply(ARTICLE.format("")))
    assert not document.complete
    assert "no full text" in document.notes[0]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (reply(status=429), BlockedError),
        (reply("<PubmedArticleSet/>"), WebSearchError),
        (reply("<pmc-articleset><error>Not available</error></pmc-articleset>"), WebSearchError),
        (reply(ARTICLE.format(BODY)[:900]), UnrecognisedError),
        (reply("<eFetchResult><ERROR>Busy</ERROR></eFetchResult>"), UnrecognisedError),
    ],
)
def test_each_failure_has_its_own_outcome(answer, error):
    with pytest.raises(WebSearchError) as raised:
        fetch(PubMed, PMC, answer)
    assert raised.type is error


@pytest.mark.parametrize(
    ("path", "asked"),
    [("pubmed/7", ["pubmed"]), ("pmc/articles/PMC7", ["pmc"]), ("pmc/articles/PMC7/pdf/a.pdf", [])],
)
def test_older_addresses(path, asked):
    http = Replay(reply(ARTICLE.format("")))
    fetch(PubMed, f"https://www.ncbi.nlm.nih.gov/{path}", http=http)
    assert [sent.params["db"] for sent in http.requests] == asked
