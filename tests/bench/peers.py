"""Calls the modules peer_*.py in processes of their own, where a crash harms nothing else."""

import contextlib
import importlib
import json
import os
import pickle
import sys

from programs import UnavailableError, Worker, explain

# Enough to import a framework and compile.
PATIENCE_S = 90

WORKERS = {}
VERSIONS = {}


class AbsentError(UnavailableError):
    """The peer is not installed, or sees no GPU."""


def call(module, function, *arguments, process=""):
    """Each name of a `process` gives the module another one, which one thread at a time may use."""
    if (module, process) not in WORKERS:
        WORKERS[module, process] = Worker(module, [sys.executable, __file__, module], lives=2)
    request = pickle.dumps((function, arguments)).hex()
    answer = WORKERS[module, process].ask(request, PATIENCE_S)
    if "absent" in answer:
        raise AbsentError(answer["absent"])
    if "failed" in answer:
        raise UnavailableError(answer["failed"])
    VERSIONS[module.removeprefix("peer_")] = answer["version"]
    return answer["value"]


def load(module):
    """A peer that runs in this process, or None if it is absent."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


@contextlib.contextmanager
def attempt(row, name):
    """Notes a failure in the row, under `name`, and goes on."""
    try:
        yield
    except Exception as error:
        row.setdefault("failures", {})[name] = explain(error)


def add(row, name, measure):
    """Puts a peer's figure in the row: None if the peer is absent."""
    with attempt(row, name):
        try:
            row["peers"][name] = measure()
        except AbsentError:
            row["peers"][name] = None


def answer(module, request):
    try:
        try:
            peer = importlib.import_module(module)
        except ImportError as error:
            return {"absent": explain(error)}
        function, arguments = pickle.loads(bytes.fromhex(request))
        return {"value": getattr(peer, function)(*arguments), "version": peer.version()}
    except Exception as error:
        return {"failed": explain(error)}


def serve(module):
    # What the libraries print must not get between the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for request in sys.stdin:
        print(json.dumps(answer(module, request)), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
