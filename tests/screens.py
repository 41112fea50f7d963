"""Makes the search take one screen wherever that is valid, whatever it costs."""

from unittest.mock import patch

from somkit.engine.costs import Job
from somkit.engine.kernels.vector import LANES


def in_full():
    return patch.multiple(Job, may_prune=lambda *_: False, may_project=lambda *_: False)


def pruned():
    def fits(job, _):
        return job.k <= LANES // 2

    return patch.multiple(Job, may_prune=fits, may_project=lambda *_: False, pruned=lambda *_: -1)


def projected():
    def fits(job, _):
        return job.most_axes > 0

    return patch.multiple(Job, may_prune=lambda *_: False, may_project=fits, projected=lambda *_: -1)
