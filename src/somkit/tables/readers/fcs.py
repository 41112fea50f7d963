"""Flow and mass cytometry files: FCS 2.0 to 3.2, in list mode.

FlowIO does not know the channel types of 3.2 or 24-bit integers, and NumPy reads the events in one call.
"""

import mmap
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...types import Rows
from ..limits import check_shape
from .failures import reading_as

Bytes = bytes | mmap.mmap
Keywords = Mapping[str, str]  # in capitals, with the $ of the standard ones: $CYT, $P1N, SPILL

SPILLOVER_KEYWORDS = ("$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER")
_HEADER_BYTES = 58
_BYTES_AT_ONCE = 1 << 19  # of events that are turned into columns; they stay in the cache


class Channel(NamedTuple):
    """What a file says about one of its columns."""

    detector: str  # $PnN, by which the spillover matrix names it
    marker: str  # $PnS, or ""
    range: float  # $PnR, of the stored values
    decades: float  # of a logarithmic amplifier ($PnE); 0 for a linear one
    offset: float  # the linear value of a stored 0, under a logarithmic amplifier
    gain: float  # $PnG


class DataSet(NamedTuple):
    """One run of events, with its own keywords."""

    keywords: dict[str, str]
    channels: list[Channel]
    header: bytes
    start: int  # in the file; its offsets count from here

    @property
    def spillover(self) -> str | None:
        """The text of its spillover matrix."""
        return max((self.keywords.get(key, "") for key in SPILLOVER_KEYWORDS), key=len) or None

    @property
    def layout(self) -> object:
        """Data sets make one table if this is equal. An .lmd file has its events twice, in two versions."""
        return self.header[:6], [channel[:2] for channel in self.channels], self.spillover

    @property
    @reading_as("an FCS file")
    def n_events(self) -> int:
        return _extent(self, _record(self).itemsize)[1]

    @reading_as("an FCS file")
    def events(self, data: Bytes, rows: slice) -> list[Rows]:
        """The linear values of each channel."""
        keywords, record = self.keywords, _record(self)
        start, n_events = _extent(self, record.itemsize)
        if start + n_events * record.itemsize > len(data):
            raise ValueError(f"it is cut short, and ends before the last of its {n_events:,} events")
        events = np.frombuffer(data, record, n_events, start)[rows]
        check_shape(len(events), len(self.channels))
        fields = [events[name] for name in record.names or ()]
        columns = [np.empty(field.shape, field.dtype.newbyteorder("=")) for field in fields]
        for first in range(0, len(events), n_rows := _BYTES_AT_ONCE // record.itemsize + 1):
            for column, field in zip(columns, fields, strict=True):
                column[first : first + n_rows] = field[first : first + n_rows]
        order, step = _byte_order(keywords["$BYTEORD"]), float(keywords.get("$TIMESTEP") or 1)
        return [_linear(*pair, order, step) for pair in zip(columns, self.channels, strict=True)]


@reading_as("an FCS file")
def data_sets(data: Bytes) -> list[DataSet]:
    """All that a file holds; usually one."""
    start, found = 0, []
    while data[start : start + 3] == b"FCS":
        header = data[start : start + _HEADER_BYTES]
        keywords = _keywords(text := data[start + int(header[10:18]) : start + int(header[18:26]) + 1])
        if first := int(keywords.get("$BEGINSTEXT") or 0):
            more = data[start + first : start + int(keywords.get("$ENDSTEXT") or 0) + 1]
            if more[:1] == text[:1]:  # some instruments put other things there
                keywords = _keywords(more) | keywords
        if lacking := [key for key in ("$PAR", "$DATATYPE", "$BYTEORD") if key not in keywords]:
            raise ValueError(f"it has no keyword {lacking[0]}")
        found.append(DataSet(keywords, channels(keywords), header, start))
        if (step := int(keywords.get("$NEXTDATA") or 0)) <= 0:
            return found
        start += step
    raise ValueError("the next data set is not where the file says")


def channels(keywords: Keywords) -> list[Channel]:
    """The channels, in the order of the columns."""

    def channel(n: int) -> Channel:
        decades, offset = map(float, (keywords.get(f"$P{n}E") or "0,0").split(","))
        size, gain = float(keywords.get(f"$P{n}R") or 0), float(keywords.get(f"$P{n}G") or 1)
        detector, marker = keywords.get(f"$P{n}N", ""), keywords.get(f"$P{n}S", "")
        return Channel(detector, marker, size, decades, offset or 1, gain or 1)

    check_shape(1, n_channels := int(keywords["$PAR"]))
    return [channel(n) for n in range(1, n_channels + 1)]


def _keywords(segment: bytes) -> dict[str, str]:
    """Keys and values between delimiters. In a value a doubled delimiter stands for itself.

    Directly after a key it is an empty value, which the standard forbids and instruments write.
    """
    mark = re.escape(segment[:1])
    pairs = re.findall(rb"([^%b]++)(?:%b((?:[^%b]|%b%b)*+))?" % ((mark,) * 5), segment[1:])
    return {_text(key).upper(): _text(value.replace(segment[:1] * 2, segment[:1])) for key, value in pairs}


def _text(word: bytes) -> str:
    try:
        return word.decode().strip()
    except UnicodeDecodeError:  # before 3.1 the standard named no encoding
        return word.decode("latin-1").strip()


def _record(data_set: DataSet) -> np.dtype:
    keywords, numbers = data_set.keywords, range(1, len(data_set.channels) + 1)
    if keywords.get("$MODE", "L").upper() != "L":
        raise ValueError("it holds histograms, not events")
    order = _byte_order(keywords["$BYTEORD"])
    return np.dtype([(str(n), _stored_type(keywords, n, order)) for n in numbers])


def _byte_order(stated: str) -> str:
    places = list(map(int, stated.split(",")))
    if places not in (sorted(places), sorted(places, reverse=True)):
        raise ValueError(f"its byte order is {stated}")
    return "<" if places[0] == 1 else ">"


def _stored_type(keywords: Keywords, n: int, order: str) -> str:
    kind, bits = keywords.get(f"$P{n}DATATYPE", keywords["$DATATYPE"]).upper(), keywords.get(f"$P{n}B", "")
    if kind in ("F", "D"):
        return f"{order}f{4 if kind == 'F' else 8}"
    if kind != "I" or not bits.isdecimal() or int(bits) not in (8, 16, 24, 32, 64):
        raise ValueError(f"channel {n} has the type {kind} with {bits} bits")
    return "(3,)u1" if int(bits) == 24 else f"{order}u{int(bits) // 8}"


def _extent(data_set: DataSet, event_bytes: int) -> tuple[int, int]:
    """Where the events start, and their number.

    The header and the keywords both give the offsets. The first pair that fits the number of events counts,
    with a byte to spare: many instruments write the end one too large.
    """
    keywords, header = data_set.keywords, data_set.header.decode("latin-1")
    stated = [(keywords.get("$BEGINDATA", ""), keywords.get("$ENDDATA", "")), (header[26:34], header[34:42])]
    pairs = [(int(first), int(last)) for first, last in stated if first.strip() and last.strip()]
    spans = [(first, last + 1 - first) for first, last in pairs if first >= _HEADER_BYTES]
    total = keywords.get("$TOT")
    if total and not int(total):
        return 0, 0
    for first, size in sorted(spans, key=lambda span: span[1] % event_bytes > 1):
        n_events = int(total) if total else size // event_bytes
        if 0 <= size - n_events * event_bytes < max(event_bytes, 2):
            return data_set.start + first, n_events
    raise ValueError(f"its offsets do not fit {total} events of {event_bytes} bytes")


def _linear(stored: np.ndarray, channel: Channel, order: str, time_step: float) -> Rows:
    values = stored @ (256 ** np.arange(3))[:: 1 if order == "<" else -1] if stored.ndim == 2 else stored
    if values.dtype.kind != "f":
        if 0 < channel.range < 2.0 ** (8 * stored.itemsize * stored[:1].size):  # higher bits may hold flags
            values = values & (2 ** int(channel.range - 1).bit_length() - 1)
        values = values.astype(np.float64)
    if channel.detector.lower() == "time":
        return values.astype(np.float64) * time_step
    if channel.decades > 0:
        values = channel.offset * 10 ** (channel.decades * values.astype(np.float64) / channel.range)
    return values if channel.gain == 1 else values / channel.gain
