"""Faults of a host's date, in a lab that keeps pool time. Each checks on the host that it hit."""

from dataclasses import KW_ONLY

from crosswind.faults.fault import Amount, Cue, Host, Moment, OneShot

#: `date` shows whole seconds.
_ROUNDING = 1.0


class ClockStep(OneShot):
    """Sets the host's date so many seconds ahead, or `back`. Healing steps it the other way.

    Applied before the host starts, it is a skew.
    """

    kind = "clock_step"
    node: Host
    _: KW_ONLY
    seconds: Amount
    back: bool = False

    @property
    def _step(self) -> int:
        return -self.seconds if self.back else self.seconds

    def _lead(self) -> tuple[float, float]:
        """The least and the most by which the host can be ahead of the lab."""
        asked = self.lab.clock.time()
        shown = int(self.node.host.check("date", "+%s"))
        return shown - self.lab.clock.time(), shown + _ROUNDING - asked

    def aim(self, cue: Cue) -> Moment:
        return "now" if self.lab.clock.skips else "never"

    def apply(self) -> None:
        self._before = self._lead()
        self.lab.clock.step(self.node.host, self._step)

    def in_force(self) -> bool:
        least, most = self._lead()
        return least - self._before[1] <= self._step <= most - self._before[0]

    def undo(self) -> None:
        self.lab.clock.step(self.node.host, -self._step)

    def __repr__(self) -> str:
        return f"step of the date on {self.node} by {self._step:+} s"
