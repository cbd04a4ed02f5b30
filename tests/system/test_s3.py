"""Runs, models and stores on an S3-compatible server, through the commands."""

import boto3
import pytest

from examples.make_jaguar import PAGES, jaguar_pages, write_archive
from tests.commands import EXAMPLE, outcome, rows
from tests.servers import BUCKET, http_server, s3_server
from tests.system.processes import NONWORD, environment, run

pytestmark = pytest.mark.slow

S3 = f"s3://{BUCKET}"


class Bucket:
    def __init__(self, variables):
        self.variables = variables
        self.client = boto3.client("s3", endpoint_url=variables["AWS_ENDPOINT_URL"])

    def nonword(self, *arguments, status=0):
        return run(*NONWORD, *arguments, env=environment(**self.variables), status=status)

    def upload(self, file, key):
        self.client.put_object(Bucket=BUCKET, Key=key, Body=file.read_bytes())

    def download(self, prefix, folder):
        for entry in self.client.list_objects_v2(Bucket=BUCKET, Prefix=f"{prefix}/")["Contents"]:
            if not entry["Key"].endswith("/"):
                (folder / entry["Key"]).parent.mkdir(parents=True, exist_ok=True)
                (folder / entry["Key"]).write_bytes(
                    self.client.get_object(Bucket=BUCKET, Key=entry["Key"])["Body"].read()
                )
        return folder / prefix


@pytest.fixture
def bucket(monkeypatch):
    with s3_server() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield Bucket(variables)


def test_a_run_on_s3_is_the_local_run(bucket, example_run, tmp_path):
    bucket.upload(EXAMPLE, "crawl/jaguar.warc.gz")
    bucket.nonword("ingest", f"{S3}/crawl", "--out", f"{S3}/out")
    assert "--overwrite" in bucket.nonword("run", f"{S3}/crawl", "--out", f"{S3}/out", status=2)
    bucket.nonword("run", f"{S3}/crawl", "--out", f"{S3}/out", "--overwrite")
    out = bucket.download("out", tmp_path)
    assert outcome(out) == outcome(example_run)
    assert (out / "report.html").exists()
    assert not (out / "_work").exists()
    assert "site-" in bucket.nonword("search", f"{S3}/out", "engine")


def test_a_store_on_s3(bucket, tmp_path):
    relearn = ["relearn", f"{S3}/crawl", "--store", f"{S3}/store"]
    bucket.upload(EXAMPLE, "crawl/1.warc.gz")
    bucket.nonword(*relearn)
    assert "Nothing is new" in bucket.nonword(*relearn)
    bucket.upload(write_archive(tmp_path / "2.warc.gz", jaguar_pages(12, seed=2)), "crawl/2.warc.gz")
    assert "1 new or changed file of 2" in bucket.nonword(*relearn)
    bucket.nonword("apply", f"{S3}/crawl", "--model", f"{S3}/store", "--out", f"{S3}/applied")
    applied = rows(bucket.download("applied", tmp_path), "assignments")
    assert len(applied) == PAGES + 12
    assert applied == rows(bucket.download("store", tmp_path) / "versions" / "000002", "assignments")
    assert bucket.nonword("rollback", f"{S3}/store").splitlines()[1].strip().endswith("current")


@pytest.mark.parametrize("command", [["ingest", "--out"], ["relearn", "--store"]])
def test_credentials_reach_no_file_and_no_message(tmp_path, command):
    files = {"/jaguar.warc.gz": EXAMPLE.read_bytes()}
    with http_server(files, drop_after=20_000, drops=2, authorization="Basic cmVhZGVyOmh1bnRlcjI=") as site:
        url = site.url.replace("://", "://reader:hunter2@") + "/jaguar.warc.gz"
        said = run(*NONWORD, command[0], url, command[1], tmp_path)
    assert f"Read {PAGES} pages" in said
    assert "hunter2" not in said
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    (documents,) = tmp_path.rglob("documents")
    assert "hunter2" not in str(rows(documents.parent, "documents"))
