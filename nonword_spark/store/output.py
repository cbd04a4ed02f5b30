"""The folder named by `--out`: claim it, build in it, commit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from nonword_spark import files
from nonword_spark.errors import UsageError
from nonword_spark.report.page import write_report
from nonword_spark.store.formats import read_marked, write_marked
from nonword_spark.store.runs import MANIFEST, STARTED, WORK, Run
from nonword_spark.store.tables import Json

RESULTS = (
    *("documents", "skipped", "salience", "patterns", "assignments", "clusters", "map", "changes", "model"),
    *("results", "figures", "report.html"),
)


@dataclass(frozen=True)
class Output:
    target: str
    folder: str
    """Where the run is built: the target, or a folder inside it while the target holds an earlier run."""

    @classmethod
    def claim(cls, path: str, *, overwrite: bool = False, inputs: Sequence[str] = ()) -> Self:
        target = files.absolute(path)
        if any(f"{files.absolute(name)}/".startswith(f"{target}/") for name in inputs):
            raise UsageError(f"--out {path} holds an input of this command. Choose another folder.")
        if files.exists(target) and not files.is_folder(target):
            raise UsageError(f"--out {path} is a file. Name a new folder.")
        finished = read_marked(files.join(target, MANIFEST))
        if finished and not overwrite:
            raise UsageError(f"{path} already holds a run. Add --overwrite to replace it.")
        if not finished and not read_marked(files.join(target, STARTED)) and _holds_files(target):
            raise UsageError(f"{path} is not empty and is not a run of nonword's. Choose another folder.")
        try:
            write_marked(files.join(target, STARTED), {})
        except OSError as error:
            raise UsageError(f"--out {path} cannot be written: {error.strerror or error}") from None
        return cls(target, files.join(target, WORK, "next") if finished else target)

    def path(self, *names: str) -> str:
        return files.join(self.folder, *names)

    def cleared(self, *names: str) -> str:
        """A path with nothing left in it from an earlier attempt."""
        files.delete(self.path(*names))
        return self.path(*names)

    def commit(self, manifest: Json, written: Sequence[str]) -> Run:
        """Make the named results the target's only ones. The manifest goes last: it says that the run is whole."""
        if "clusters" in written:
            write_report(Run(self.folder, manifest))
            written = [*written, "report.html"]
        files.delete(files.join(self.target, MANIFEST))
        for name in RESULTS:
            if name not in written or self.folder != self.target:
                files.delete(files.join(self.target, name))
            if name in written and self.folder != self.target:
                files.move(self.path(name), files.join(self.target, name))
            _remove_drafts(files.join(self.target, name))
        write_marked(files.join(self.target, MANIFEST), manifest)
        files.delete(files.join(self.target, WORK))
        return Run.open(self.target)


def _remove_drafts(table: str) -> None:
    """Remove what killed tasks left half written."""
    for name in files.names_in(table) if files.is_folder(table) else []:
        if name.startswith("."):
            files.delete(files.join(table, name))


def _holds_files(folder: str) -> bool:
    """Whether anything is there but the work folder of a run that died before it could mark it."""
    names = files.names_in(folder)
    if names == [WORK]:
        names = [name for name in files.names_in(files.join(folder, WORK)) if not name.startswith(".")]
    return bool(names)
