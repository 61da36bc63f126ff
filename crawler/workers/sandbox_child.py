"""The child's side of crawler/workers/sandbox.py. Calls arrive on the socket that is its standard input."""

import gc
import os
import pickle
import resource
import signal
import struct
import traceback
from collections.abc import Callable

REQUEST = struct.Struct("Qd")
"""The size of the pickled arguments, and the CPU seconds that the call may take."""
REPLY = struct.Struct("Q?")
"""The size of the pickled result, and whether that describes an exception."""


def serve(function: Callable[..., object]) -> None:
    """Answers calls until the socket closes. Load and compile everything first: only calls are timed."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # By default this signal ends the process, even inside compiled code.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    gc.freeze()
    with open(0, "rb", 1 << 16) as requests, open(0, "wb", 1 << 16, closefd=False) as replies:
        os.write(0, b"+")
        while header := requests.read(REQUEST.size):
            size, cpu_s = REQUEST.unpack(header)
            arguments = pickle.loads(requests.read(size))
            signal.setitimer(signal.ITIMER_PROF, cpu_s)
            try:
                reply, has_raised = pickle.dumps(function(*arguments)), False
            except Exception as error:  # noqa: BLE001 - becomes the page's outcome
                place = traceback.extract_tb(error.__traceback__)[-1]
                reply, has_raised = pickle.dumps(f"{type(error).__name__} in {place.name}"), True
            replies.write(REPLY.pack(len(reply), has_raised) + reply)
            replies.flush()
