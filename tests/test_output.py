"""What `--out` may replace, what a second attempt reuses, and when a run refuses to publish."""

import shutil

import pytest

from examples.make_jaguar import PAGES, jaguar_pages, write_archive
from nonword_spark import pipeline
from tests.commands import EXAMPLE, manifest, nonword, outcome, refusal, rows

pytestmark = pytest.mark.usefixtures("spark")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "_work" not in path.parts}


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "documents/letter.parquet", "_work/draft.txt"])
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_folder_of_someone_elses_is_left_alone(tmp_path, name, flags):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    before = sorted(tmp_path.rglob("*"))
    assert "not a run of nonword's" in refusal("ingest", EXAMPLE, "--out", tmp_path, *flags)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_run_is_replaced_only_when_asked_and_only_by_a_whole_one(example_run, tmp_path):
    out = shutil.copytree(example_run, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    (tmp_path / "empty.warc").write_bytes(b"")
    before = contents(out)
    assert "--overwrite" in refusal("ingest", EXAMPLE, "--out", out)
    assert "no pages" in refusal("ingest", tmp_path / "empty.warc", "--out", out, "--overwrite")
    assert contents(out) == before
    nonword("ingest", write_archive(tmp_path / "few.warc.gz", jaguar_pages(4)), "--out", out, "--overwrite")
    assert sorted(path.name for path in out.iterdir()) == ["documents", "notes.txt", "run.json", "skipped"]
    assert len(rows(out, "documents")) == 4


def test_an_input_is_never_written_over(example_run):
    assert "holds an input" in refusal("run", example_run, "--out", example_run, "--overwrite")


def test_output_inside_the_input_folder_is_not_read_back(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    for _ in range(2):
        nonword("ingest", tmp_path, "--out", tmp_path / "out", "--overwrite")
        assert len(rows(tmp_path / "out", "documents")) == PAGES


def test_missing_input_makes_no_folder(tmp_path):
    assert "absent.warc" in refusal("run", tmp_path / "absent.warc", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_too_much_loss_stops_the_run_and_less_is_reported(tmp_path):
    junk = tmp_path / "photo.warc.gz"
    junk.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200_000))
    command = ["ingest", EXAMPLE, junk, "--out", tmp_path / "out"]
    assert "crawl.max_lost_share" in nonword(*command, status=1).err
    assert "did not finish" in refusal("show", tmp_path / "out")
    said = nonword(*command, "--set", "crawl.max_lost_share=0.9")
    assert "photo.warc.gz" in said.out
    assert [row["file"] for row in rows(tmp_path / "out", "skipped", "file")] == [str(junk)]
    assert len(rows(tmp_path / "out", "documents")) == PAGES


def interrupt(monkeypatch, step, *command):
    def press_control_c(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(pipeline, step, press_control_c)
        nonword(*command, status=130)


def test_a_second_attempt_reuses_finished_stages(example_run, tmp_path, monkeypatch):
    command = ["run", EXAMPLE, "--out", tmp_path]
    interrupt(monkeypatch, "portray", *command)
    assert not (tmp_path / "run.json").exists()
    nonword(*command)
    assert manifest(tmp_path)["reused"] == ["ingest", "census", "classes", "salience", "patterns", "assignments"]
    assert outcome(tmp_path) == outcome(example_run)
    assert not (tmp_path / "_work").exists()


def test_stages_are_redone_when_what_they_depend_on_changes(example_run, tmp_path, monkeypatch):
    crawl, out = write_archive(tmp_path / "crawl.warc.gz", jaguar_pages(20)), tmp_path / "out"
    interrupt(monkeypatch, "fit_sample", "run", crawl, "--out", out)
    write_archive(crawl, jaguar_pages(PAGES))
    interrupt(monkeypatch, "portray", "run", crawl, "--out", out, "--set", "clustering.seed=7")
    nonword("run", crawl, "--out", out)
    assert manifest(out)["reused"] == ["ingest", "census"]
    assert outcome(out) == outcome(example_run)
