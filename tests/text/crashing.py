import os
import signal

from nonword_spark.text.documents import _read


def read_or_crash(page, settings):
    if b"crash" in page.body:
        os.kill(os.getpid(), signal.SIGKILL)
    return _read(page, settings)
