"""Starts programs, and waits for them."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


def program(name):
    return str(Path(sys.executable).with_name(name))


def wait_for(condition, within_s=120):
    deadline = time.monotonic() + within_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


def all_ended(processes):
    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(has_ended, processes))


@contextmanager
def background(log, name, *arguments, **options):
    """A program of this environment, with its output in the file `log`. It is ended when the block ends."""
    with log.open("w") as output:
        process = psutil.Popen(
            [program(name), *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT, **options
        )
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
