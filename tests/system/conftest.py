import pytest

from examples.make_jaguar import jaguar_pages, write_archive
from tests.commands import outcome
from tests.system.processes import NONWORD, run


@pytest.fixture(scope="session")
def crawl(tmp_path_factory):
    """The arguments for a crawl that takes several tasks, and is larger than the sample."""
    folder = tmp_path_factory.mktemp("crawl")
    for number in range(4):
        write_archive(folder / f"{number}.warc.gz", jaguar_pages(1500, seed=number))
    return [folder, "--set", "crawl.split_bytes=300000", "--set", "clustering.sample_pages=1000", "--clusters", 2]


@pytest.fixture(scope="session")
def unbroken(crawl, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    run(*NONWORD, "run", *crawl, "--out", out)
    return outcome(out)
