import pytest

from nonword_spark.errors import UsageError
from nonword_spark.topics.results import Result, read_results


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "results").write_bytes(text.encode())
        return read_results(str(tmp_path / "results"))

    return write_and_read


def test_json_lines_are_read_by_query(read):
    text = '{"query": "a", "id": 2.10, "title": "T", "snippet": null}\n{"query": "b", "id": 2.10, "title": "U"}'
    assert read(text) == {"a": [Result("2.10", "T")], "b": [Result("2.10", "U")]}


def test_a_spreadsheets_csv(read):
    text = '\ufeffMy results\r\nID;Title;Snippet;URL\r\n\r\n007; T ;"a; b";http://x.example/\r\n'
    assert read(text) == {"": [Result("007", "T", "a; b", "http://x.example/")]}


def test_an_accent_typed_as_two_characters_is_the_same_query(read):
    assert list(read("query,id,title\ncaf\u00e9,1,T\ncafe\u0301,2,U")) == ["caf\u00e9"]


def test_a_missing_snippet_column_is_pointed_out(read, caplog):
    read("id,title,summary\n1,T,text")
    assert "has a snippet" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": 1, "title": "T"}\n{"id": 2,', "line 2: not valid JSON"),
        ('{"id": 1, "title": "T"}\n{"title": "U"}', "line 2: no id"),
        ("id,title,snippet\n,T,S", "line 2: the id is blank"),
        ("id,title,snippet\n1,T,S\n1,U,S", "line 3: the id '1' is also on line 2"),
        ("id,title,snippet\n", "holds no results"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)
