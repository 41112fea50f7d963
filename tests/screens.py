"""Makes the search take one screen wherever that is valid, whatever it costs and however few the rows."""

from contextlib import contextmanager
from unittest.mock import patch

from somkit.engine.costs import Job
from somkit.engine.kernels.vector import LANES


@contextmanager
def _only(in_integers, prunes=False, projects=False):
    choices = {
        "integers_pay": lambda *_: in_integers,
        "may_prune": lambda job, _: prunes and job.k <= LANES // 2,
        "may_project": lambda job, _: projects and job.most_axes > 0,
        "pruned": lambda *_: -1,
        "projected": lambda *_: -1,
    }
    with patch.multiple(Job, **choices), patch("somkit.engine.index._FEWEST_ROWS", 0):
        yield


def in_full():
    return _only(in_integers=True)


def pruned():
    return _only(in_integers=True, prunes=True)


def pruned_in_floats():
    return _only(in_integers=False, prunes=True)


def projected():
    return _only(in_integers=False, projects=True)
