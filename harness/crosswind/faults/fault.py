"""What a fault is: its arguments, and how it is applied, proved and undone."""

import dataclasses
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field

from crosswind.condor.node import Node
from crosswind.faults.kinds import Kind, Named
from crosswind.lab.lab import Lab
from crosswind.model.errors import FaultMissed, HarnessError, TooLate
from crosswind.model.results import FaultRecord
from crosswind.runtimes.addresses import Family, family_of
from crosswind.waiting.waits import PATIENCE, allowed, pool_ticks, stretched, ticks

#: Fields that a plan gives under its keys `host`, `peer` and `amount`.
Host = Annotated[Named, Field(alias="host")]
Peer = Annotated[Named, Field(alias="peer")]
Amount = Annotated[int, Field(alias="amount")]
#: Seconds, which a plan gives as an `amount` of milliseconds.
Delay = Annotated[float, Field(alias="amount"), AfterValidator(lambda amount: amount / 1000)]

Effect = Literal["", "ends", "freezes", "vacates", "fills"]
Moment = Literal["now", "later", "never"]

#: How long a change to a host may take to show.
SETTLE = 20


@dataclass(frozen=True)
class Cue:
    """Where a fault of a plan stands while it waits for its moment."""

    #: When its time came, in seconds since the epoch, and for how long it has been asked.
    due: float
    waited: float
    nth: int
    seconds: float
    #: False if the plan wants a job to be running, and none is.
    holds: bool


class Fault(Kind):
    """In force from the call that applied it until `heal`, the end of `with`, or the lab's end.

    A subclass has its arguments as fields, and overrides `apply`, `prove` and `undo`.
    """

    noun = "fault"
    kinds: ClassVar[dict[str, Any]] = {}
    #: Its description, into which its fields are filled.
    words: ClassVar[str] = ""
    #: What it does to the plan's `daemon`, or without one to the host. Invariants excuse by this.
    effect: ClassVar[Effect] = ""
    #: The plan's key for the host that has this effect, and the role that this host must have.
    victim: ClassVar[Literal["host", "peer"]] = "host"
    role: ClassVar[str] = ""
    #: False if a plan's `seconds` is how long it looks for its moment, not how long it lasts.
    lasts: ClassVar[bool] = True
    #: In pool time: whether it silences open connections, and whether it rests on a timer of the
    #: kernel, the router or a resolver, which do not skip. The clock then keeps to real time.
    drops: ClassVar[bool] = False
    real_time: ClassVar[bool] = False

    lab: Lab = dataclasses.field(init=False)
    #: The new address, for a fault that makes one.
    address = ""
    healed = False
    _hits = 0

    def apply(self) -> None:
        raise NotImplementedError

    def prove(self) -> int:
        """How many things it has affected so far, as seen where they happened."""
        raise NotImplementedError

    def undo(self) -> None:
        """There is nothing to undo, unless a subclass says so."""

    def confirm(self) -> None:
        """Follows `apply`, for a fault that must show at once that it took effect."""

    def advance(self) -> bool:
        """Does the next part of a fault that has several, and says whether more is to come."""
        return False

    def aim(self, cue: Cue) -> Moment:
        """Asked only by a plan, whose pool may have nothing to hit. It must not wait."""
        return "now"

    def subject(self) -> object:
        """The host under which the history shows it."""
        return next((each for each in vars(self).values() if isinstance(each, Node)), "")

    def __repr__(self) -> str:
        return self.words.format_map(vars(self)) or f"{self.kind} on {self.subject() or 'the lab'}"

    @property
    def description(self) -> str:
        return repr(self)

    def begin(self, lab: Lab) -> Self:
        """The caller keeps the fault, to heal or to report, before it asks it to `confirm`."""
        self.lab = lab
        self.apply()
        if self.drops:
            lab.clock.note_dropping(self)
        if self.real_time:
            lab.clock.hold(self)
        lab.note("fault", str(self.subject()), self.description, fault=self.kind, step="applied")
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After a failure the lab is left as it was, for the evidence.
        if kind is None:
            self.heal()

    def hits(self) -> int:
        """How many connections, packets, queries or processes it has affected."""
        if not self.healed:
            # A proof may look at a state that passes, and a hit stays one.
            self._hits = max(self._hits, int(self.prove()))
        return self._hits

    def wait_for_hits(self, number: int = 1, *, within: float = PATIENCE) -> None:
        """No hit at all is the test's error. Too few is HTCondor's failure to try again in time."""
        __tracebackhide__ = True
        within = allowed(within)
        for _ in pool_ticks(stretched(within)):
            if not self.healed:
                self.advance()
            if self.hits() >= number:
                return
        if not self._hits:
            raise FaultMissed(f"{self} hit nothing in {within:g} s")
        wanted, seen = f"{number} attempts", str(self._hits)
        text = f"{self}: wanted {wanted} in {within:g} s, but saw {seen}"
        raise TooLate(text, host=str(self.subject()), what=str(self), wanted=wanted, seen=seen)

    def heal(self) -> None:
        if not self.healed:
            detail = {"fault": self.kind, "step": "healed", "hits": self.hits()}
            self.healed = True
            self.undo()
            self.lab.clock.release(self)
            self.lab.note("fault", str(self.subject()), f"healed: {self}", **detail)

    def record(self) -> FaultRecord:
        return FaultRecord(kind=self.kind, description=self.description, hits=self._hits)


class FamilyFault(Fault):
    """A fault of both address families, unless it is aimed at one."""

    _: KW_ONLY
    family: Family | None = None

    def families(self) -> tuple[Family, ...]:
        present = {family_of(address) for node in self.lab.nodes for address in node.addresses}
        if self.family and self.family not in present:
            raise HarnessError(f"{self}: no host of the lab has an address of that family")
        return (self.family,) if self.family else tuple(sorted(present))

    def spare_addresses(self, host: Node) -> tuple[str, ...]:
        """Addresses that no host has, in the fault's family or else in those of this host."""
        return self.lab.fabric.spare_addresses(self.family or host.host.stack)

    def what(self) -> str:
        """Its description, but for the family."""
        return super().__repr__()

    def __repr__(self) -> str:
        return self.what() + (f" ({self.family} only)" if self.family else "")


class OneShot(Fault):
    """A fault that hits once, if its effect can be seen on the host."""

    _seen = False

    def in_force(self) -> bool:
        raise NotImplementedError

    def confirm(self) -> None:
        self._seen = any(self.in_force() for _ in ticks(SETTLE))
        if not self._seen:
            raise FaultMissed(f"{self} did not take effect")

    def prove(self) -> int:
        return self._seen
