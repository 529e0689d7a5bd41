"""`ingest` and `search`, as a user runs them."""

import functools
import http.server
import os
import threading
import zipfile

import pytest

from engine.evidence import ingest
from tests.evidence.library_support import pdf_of, write_rows, write_workbook

CHINESE = "美联储宣布加息二十五个基点，市场普遍预计年内还会继续收紧货币政策，以应对持续的通货膨胀。"


@pytest.fixture(autouse=True)
def words_only(clean_environment, monkeypatch):
    monkeypatch.setenv("ODDSMITH_EMBEDDING_MODEL", "none")


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    return folder


@pytest.fixture
def search(cli, docs):
    return lambda text, *more: cli("search", text, "--docs", docs, "--json", *more).json


def test_each_format_is_read_with_its_date_and_place(cli, docs, search):
    import pypandoc

    (docs / "a.md").write_text(
        "---\ntitle: Memo\ndate: 5 March 2024\n---\nApples rose.<!-- hid -->"
    )
    (docs / "b.TXT").write_text("Minutes\nDate: 2024-03-06\n\nBananas rose.")
    (docs / "c.pdf").write_bytes(pdf_of("March 7, 2024\n\nA cover.", "Cherries rose."))
    word = "% Plan\n\n8 March 2024\n\nDamsons rose."
    pypandoc.convert_text(word, "docx", "markdown", outputfile=docs / "d.docx")
    (docs / "e_2024-03-09.html").write_text(
        f"<title>Page</title><p>{'Elderberries rose again. ' * 9}</p><p hidden>hid</p>"
    )
    write_workbook(docs / "f.xlsx", Fruit=[["Date", "Name", "Price"], ["2024-03-10", "Figs", 2.5]])
    (docs / "g.csv").write_text("Published;Headline;Body\n11.03.2024;News;Grapes rose.\n")
    reported = cli("ingest", docs, "--json").json
    assert [file["date"] for file in reported] == [f"2024-03-{day:02}" for day in range(5, 12)]
    assert [file["title"] for file in reported] == [
        "Memo",
        "b",
        "c",
        "Plan",
        "Page",
        "f, Fruit",
        "News",
    ]
    assert [(hit["text"], hit["locator"]) for w in ("cherry", "fig") for hit in search(w)] == [
        ("Cherries rose.", "p. 2"),
        ("Date: 2024-03-10; Name: Figs; Price: 2.5.", "sheet Fruit"),
    ]
    assert len(search("rose")) == 6
    assert search("hid") == []


def test_a_sentence_over_two_pages_stays_whole(docs, search):
    numbered = '#set page(numbering: "1")\nApples rose while', "pears fell. Plums held."
    (docs / "a.pdf").write_bytes(pdf_of(*numbered))
    assert [(hit["text"], hit["locator"]) for w in ("pears", "plums") for hit in search(w)] == [
        ("Apples rose while pears fell.", "p. 1"),
        ("Plums held.", "p. 2"),
    ]


def test_what_cannot_be_read_is_named_and_the_rest_goes_on(cli, docs):
    files = {
        "scan.pdf": (pdf_of("#rect()"), "no text, only scanned images"),
        "cut.pdf": (b"%PDF-1.4 nothing", "damaged"),
        "cut.docx": (b"PK nothing", "damaged"),
        "cut.xlsx": (b"PK nothing", "damaged"),
        "cut.parquet": (b"PAR1", "damaged"),
        "deep.json": (b"[" * 100_000, "nested too deeply"),
        "empty.md": (b" \n", "empty"),
        "binary.txt": (bytes(range(256)) * 9, "binary"),
        "dates.csv": (b"date,text\n01/02/2024,x\n", "row 2: the date 01/02/2024 could be"),
        "partly.jsonl": (b'{"text": "a\\ud800\\u0000"}\n{"text": "b"}\n{"te', "from line 3"),
    }
    for name, (data, _) in files.items():
        (docs / name).write_bytes(data)
    os.mkfifo(docs / "pipe.txt")
    files["pipe.txt"] = (None, "not an ordinary file")
    reported = {f["path"].rpartition("/")[2]: f for f in cli("ingest", docs, "--json").json}
    assert {name: why in reported[name]["reason"] for name, (_, why) in files.items()} == (
        dict.fromkeys(files, True)
    )
    assert [name for name, file in reported.items() if file["status"] == "read"] == ["partly.jsonl"]
    assert "No file or folder" in cli("ingest", docs / "absent", code=2).stderr


@pytest.mark.parametrize(
    ("text", "encoding", "query"),
    [
        (CHINESE, "gbk", "加息"),
        (CHINESE, "utf-16", "市场"),
        ("Le marché s’attend à une hausse de 2 € dès février.", "cp1252", "fevrier"),
    ],
)
def test_other_encodings_and_two_character_words(docs, search, text, encoding, query):
    (docs / "note.txt").write_bytes(text.encode(encoding))
    assert [(hit["document"], hit["text"]) for hit in search(query)] == [
        (str(docs / "note.txt"), text)
    ]


def test_an_article_in_a_dated_tree_is_not_seen_before_its_folder_or_crawl(docs, search):
    write_rows(
        docs / "2024/03/05/articles.jsonl",
        [
            {"id": "a", "content": "Rates one.", "date_publish": "2024-03-01"},
            {"id": "b", "content": "Rates two."},
            {
                "id": "c",
                "content": "Rates three.",
                "date_publish": "2024-03-05",
                "date": "2024-03-09",
            },
        ],
    )
    assert search("rates", "--as-of", "2024-03-04") == []
    hits = search("rates", "--as-of", "2024-03-05")
    assert {hit["document"]: hit["date"] for hit in hits} == {"a": "2024-03-01", "b": "2024-03-05"}


def test_the_cut_off_falls_between_the_rows_of_a_table(docs, search):
    (docs / "t.csv").write_text(
        "open_date,close_date,due_date,outcome\n"
        "2020-01-01,2020-02-01,2999-01-01,hold\n2020-01-01,2020-04-01,2999-01-01,cut\n"
    )
    assert [hit["text"][-5:] for hit in search("outcome", "--as-of", "2020-03-01")] == ["hold."]


def test_unchanged_files_are_not_read_twice(cli, docs, search, monkeypatch):
    (note := docs / "note.md").write_text("Rates rose.")
    cli("ingest", docs)
    with monkeypatch.context() as patch:
        patch.delattr(ingest, "read_file")
        note.touch()
        assert len(search("rates")) == 1
        patch.delattr(ingest, "file_bytes")
        assert len(search("rates")) == 1
    note.write_text("Rates fell.")
    assert [hit["text"] for hit in search("rates")] == ["Rates fell."]


def test_corrections_are_remembered_until_reset(cli, docs, search):
    (docs / "note.md").write_text("Rates rose.")
    assert search("rates", "--as-of", "2024-06-01") == []
    cli("ingest", docs, "--date", "2024-05-01", "--tier", "primary", "--public", "--pin")
    (hit,) = search("rates", "--as-of", "2024-06-01")
    assert (hit["date"], hit["tier"]) == ("2024-05-01", "primary")
    assert "pinned; public; primary" in cli("ingest", docs).stdout
    (file,) = cli("ingest", docs, "--reset", "--json").json
    assert (file["date"], file["pinned"], file["private"]) == (None, False, True)


def test_addresses_are_read_like_files(cli, docs):
    (docs / "report.pdf").write_bytes(pdf_of("Rates rose."))
    write_rows(docs / "rows.jsonl", [{"text": "One."}, {"text": "Two."}])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=docs)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        urls = [
            f"http://127.0.0.1:{server.server_port}/{n}" for n in ("report.pdf", "rows.jsonl", "x")
        ]
        try:
            reported = cli("ingest", *urls, "--json").json
        finally:
            server.shutdown()
    assert [(f["documents"], f["reason"]) for f in reported] == [(1, ""), (2, ""), (0, "HTTP 404")]


def test_queries_are_plain_words_and_can_come_from_a_file(cli, docs, search, tmp_path):
    write_rows(docs / "n.jsonl", [{"id": 7, "text": "Rates rose \x1b[31m."}])
    for text in ('rates" OR *', "NEAR(rates", "title:rates -x", "rates'; --"):
        assert [hit["document"] for hit in search(text)] == ["7"]
    assert search("???") == []
    queries = write_rows(tmp_path / "q.jsonl", [{"id": 1, "text": "rate"}, {"id": 2, "text": "x"}])
    results = cli("search", "--docs", docs, "--queries", queries, "--json").json
    assert {key: len(hits) for key, hits in results.items()} == {"1": 1, "2": 0}
    assert "\x1b" not in cli("search", "rates", "--docs", docs).stdout
    assert "Give either" in cli("search", "--docs", docs, code=2).stderr


def test_a_small_file_that_unpacks_past_the_limits_is_refused(cli, docs):
    import pyarrow.parquet

    for name, size in (("a.docx", 60_000_000), ("b.xlsx", 600_000_000)):
        with zipfile.ZipFile(docs / name, "w") as archive:
            archive.writestr("part.xml", "x")
            archive.infolist()[0].file_size = size
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 100_000, ["rates " * 20_000])
    table = pyarrow.table({"text": repeated})
    pyarrow.parquet.write_table(table, docs / "c.parquet", store_schema=False)
    (docs / "d.html").write_text("<br>" * 500_001)
    with zipfile.ZipFile(docs / "e.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/a.xml", '<c r="AZ1048576" t="n"><v>1</v></c>')
    reasons = [file["reason"] for file in cli("ingest", docs, "--json").json]
    assert [reason.partition("over ")[2].partition(";")[0] for reason in reasons] == [
        "50 MB",
        "500 MB",
        "500 MB",
        "500,000 tags",
        "20,000,000 cells",
    ]


def test_a_soft_hyphen_stays_in_the_quote_and_out_of_the_index(docs, search):
    write_rows(docs / "a.jsonl", [{"text": "Infla\xadtion eased."}, {"text": "Jobs grew."}])
    assert search("inflation")[0]["text"] == "Infla\xadtion eased."


@pytest.mark.parametrize(
    ("query", "wanted"),
    [("税", "tax"), ("油", "oil"), ("關稅", "tax"), ("花莲", "quake"), ("nvidia芯片", "chip")],
)
def test_chinese_is_found_by_one_character_and_in_either_script(docs, search, query, wanted):
    texts = {
        "tax": "美国对电动汽车加征关税。",
        "oil": "国际油价随即上涨。",
        "quake": "臺灣東部發生地震，花蓮鐵路停駛。",
        "chip": "三纳米芯片开始量产，NVIDIA是首批客户。",
    }
    write_rows(docs / "zh.jsonl", [{"id": key, "text": text} for key, text in texts.items()])
    assert [hit["document"] for hit in search(query)] == [wanted]


def test_a_search_that_finds_nothing_says_why(cli, docs):
    (docs / "note.md").write_text("Rates rose.")
    assert "no embedding model" in cli("search", "加息", "--docs", docs).stderr
    assert not cli("search", "rates", "--docs", docs).stderr
