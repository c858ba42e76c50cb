"""A fault in force, and the ledger of a lab's faults."""

from collections.abc import Callable
from typing import Self

from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed, Violation
from crosswind.model.results import FaultRecord
from crosswind.waiting.waits import PATIENCE, ticks


class Fault:
    """In force from the call that made it until `heal`, the end of `with`, or the lab's end."""

    #: The new address, for a fault that makes one.
    address = ""

    def __init__(
        self,
        lab: Lab,
        kind: str,
        host: str,
        description: str,
        count: Callable[[], int],
        undo: Callable[[], None],
    ) -> None:
        self.kind = kind
        self.description = description
        self.healed = False
        self._lab = lab
        self._host = host
        self._count = count
        self._undo = undo
        self._hits = 0
        lab.note("fault", host, description, fault=kind, step="applied")

    def __repr__(self) -> str:
        return self.description

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After a failure the lab is left as it was, for the evidence.
        if kind is None:
            self.heal()

    def hits(self) -> int:
        """How many connections, packets, queries or processes it has affected."""
        if not self.healed:
            self._hits = self._count()
        return self._hits

    def wait_for_hits(self, number: int = 1, *, within: float = PATIENCE) -> None:
        """No hit at all is the test's error. Too few is HTCondor's failure to try again."""
        __tracebackhide__ = True
        if any(self.hits() >= number for _ in ticks(within)):
            return
        if not self._hits:
            raise FaultMissed(f"{self} hit nothing in {within:g} s")
        raise Violation(f"{self}: wanted {number} attempts in {within:g} s, but saw {self._hits}")

    def heal(self) -> None:
        if not self.healed:
            hits = self.hits()
            self.healed = True
            self._undo()
            text = f"healed: {self}"
            self._lab.note("fault", self._host, text, fault=self.kind, step="healed", hits=hits)

    def record(self) -> FaultRecord:
        return FaultRecord(kind=self.kind, description=self.description, hits=self._hits)


class Ledger:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.applied: list[Fault] = []

    def _add(
        self,
        kind: str,
        host: object,
        description: str,
        count: Callable[[], int],
        undo: Callable[[], None] = lambda: None,
    ) -> Fault:
        self.applied.append(Fault(self.lab, kind, str(host), description, count, undo))
        return self.applied[-1]

    def heal_all(self) -> None:
        for fault in reversed(self.applied):
            fault.heal()

    def prove(self) -> None:
        """Raises `FaultMissed` unless every fault has hit."""
        if missed := [str(fault) for fault in self.applied if not fault.hits()]:
            raise FaultMissed(f"{'; '.join(missed)} hit nothing, so the test proves nothing")
