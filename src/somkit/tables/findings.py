"""The evidence on each column of a table, which all its chunks share so that all are read the same way."""

import threading
from collections.abc import Callable, Iterable
from typing import cast

from .cells import by_name, holds_numbers
from .inference.evidence import Evidence
from .written import WrittenTable


class OverruledError(Exception):
    """Later rows show that earlier chunks were misread. The findings are complete now, so start again."""


class Findings:
    """Answers questions about a column as its cells in the whole table would.

    `reread` gives all chunks anew, with these findings; it is None for a table of one chunk. The first
    question costs a scan of them, unless the findings `follow` a loop over the chunks. They then answer from
    the first one, check those answers against each further one, and raise `OverruledError` if one was wrong.
    """

    lock = threading.RLock()  # one for all, since findings travel to the workers of a cluster

    def __init__(self, reread: Callable[[Findings], Iterable[WrittenTable]] | None = None) -> None:
        self.reread, self.is_complete = reread, reread is None
        self.measured: dict[str, None] = {}  # the columns that were read as numbers
        self.limits: dict[str, float] = {}  # of detection, for the cells that state none
        self.known_limits: dict[str, float] = {}  # those of a trained map, which come first
        self._evidence: dict[str, Evidence] = {}
        self._answers: dict[tuple[str, Callable[[Evidence], object]], object] = {}
        self._first: WrittenTable | None = None

    def ask[Answer](self, chunk: WrittenTable, name: str, question: Callable[[Evidence], Answer]) -> Answer:
        """`question` is a method of `Evidence`."""
        if name not in self._evidence:
            if self.reread is None or chunk is self._first:
                (evidence := Evidence()).add(chunk.column(name))
                self._evidence[name] = evidence
            else:
                with self.lock:
                    if name not in self._evidence:
                        self.scan([name, *(n for n in chunk.names if not holds_numbers(chunk.written(n)))])
        if (name, question) not in self._answers:
            if question is Evidence.stored_type and self._evidence[name].has_padding is None:
                self._evidence[name].look_for_padding(chunk.written(name))
            self._answers[name, question] = question(self._evidence[name])
        return cast(Answer, self._answers[name, question])

    def censored(self) -> dict[str, int]:
        """How many cells are like <0.01 or ND, in each column that has any."""
        found = list(self._evidence.items())
        return {name: count for name, seen in found if (count := seen.n_censored())}

    def follow(self, chunk: WrittenTable, is_first: bool) -> None:
        """Take in the chunk that is used next."""
        self._first = chunk if is_first and not self.is_complete else None
        if self._first is not None:
            self._evidence, self._answers = {}, {}
        elif not self.is_complete:
            _add_to_all(chunk, self._evidence)
            if self._are_overruled():
                self.scan()
                raise OverruledError

    def finish(self) -> None:
        """All chunks have been followed."""
        self._first, self.is_complete = None, True

    def confirm(self) -> None:
        """Make sure of the answers so far."""
        with self.lock:
            if self._answers and not self.is_complete:
                self.scan()

    def scan(self, names: Iterable[str] = ()) -> None:
        """Read all chunks for the evidence on these columns, and on those that were asked about."""
        evidence: dict[str, Evidence] = {}
        for chunk in self.reread(self) if self.reread else ():
            evidence = evidence or {n: Evidence(has_padding=False) for n in [*self._evidence, *names]}
            _add_to_all(chunk, evidence)
        self._evidence = evidence
        self.finish()
        if self._are_overruled():
            self._answers, self.measured = {}, {}
            raise OverruledError

    def _are_overruled(self) -> bool:
        answers = list(self._answers.items())
        return any(question(self._evidence[name]) != answer for (name, question), answer in answers)


def _add_to_all(chunk: WrittenTable, evidence: dict[str, Evidence]) -> None:
    by_name(lambda name: evidence[name].add(chunk.column(name)), evidence, len(chunk))
