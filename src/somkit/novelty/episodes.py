"""When rows were unusual: runs of rows in which alarms come far more often than in normal rows."""

import numpy as np

from ..types import Mask

# The log likelihood ratios of an alarm and of a quiet row, for alarms in half the rows against one in twenty.
_ALARM, _QUIET = np.log(0.5 / 0.05), np.log(0.5 / 0.95)
_FALSE_ALARMS = 0.01
_MOST_BINS = 1 << 20
MOST_EPISODES = 20


def episodes(alarms: Mask, run_length: float = 1) -> list[range]:
    """The rows of each episode, the strongest first. `run_length` alarms in a row count as one.

    They are the segments of greatest score (Page 1954; Ruzzo and Tompa 1999).
    """
    width = -(-len(alarms) // _MOST_BINS)
    edges = np.append(np.arange(0, len(alarms), width), len(alarms))
    counts = np.add.reduceat(alarms, edges[:-1], dtype=np.intp)
    running = np.append(0, np.cumsum(counts * _ALARM + (np.diff(edges) - counts) * _QUIET))

    def best(low: int, high: int) -> tuple[float, int, int, int, int]:
        sums = running[low : high + 1]
        stop = int((sums - np.minimum.accumulate(sums)).argmax())
        start = int(sums[: stop + 1].argmin())
        return sums[stop] - sums[start], low + start, low + stop, low, high

    least, found = run_length * np.log(len(alarms) / _FALSE_ALARMS), list[range]()
    candidates = [best(0, len(counts))]
    while len(found) < MOST_EPISODES and (top := max(candidates))[0] > least:
        _, start, stop, low, high = top
        found.append(range(edges[start], edges[stop]))
        candidates.remove(top)
        candidates += [best(low, start), best(stop, high)]
    return found
