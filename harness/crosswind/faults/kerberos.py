"""Faults of the KDC, in a lab that uses Kerberos. Each counts the requests that are sent to it."""

from dataclasses import KW_ONLY

from crosswind.condor.security import kdc
from crosswind.faults.fault import Cue, Delay, Fault, Moment


class KdcFault(Fault):
    def switch(self, server: kdc.Kdc, *, on: bool) -> None:
        raise NotImplementedError

    def aim(self, cue: Cue) -> Moment:
        used = any(each.security == "kerberos" for each in self.lab.placements)
        return "now" if used and not self.lab.security.kerberos.kdc.troubled else "never"

    def subject(self) -> object:
        return kdc.NAME

    def apply(self) -> None:
        self.switch(self.lab.security.kerberos.kdc, on=True)
        self._earlier = self._requests()

    def prove(self) -> int:
        return self._requests() - self._earlier

    def undo(self) -> None:
        self.switch(self.lab.security.kerberos.kdc, on=False)

    def _requests(self) -> int:
        return sum((c.target, c.port) == (kdc.NAME, kdc.PORT) for c in self.lab.connections())


class KdcDown(KdcFault):
    """The KDC's process ends, so its host refuses requests. Healing starts it again."""

    kind = "kdc_down"
    words = "the KDC is down"

    def switch(self, server: kdc.Kdc, *, on: bool) -> None:
        if on:
            server.stop()
        else:
            server.start()


class KdcSlow(KdcFault):
    """The KDC stands still for so many seconds after a request comes, and then answers."""

    kind = "kdc_slow"
    real_time = True
    words = "the KDC takes {seconds:g} s to answer"
    _: KW_ONLY
    seconds: Delay

    def switch(self, server: kdc.Kdc, *, on: bool) -> None:
        if on:
            server.slow_down(self.seconds)
        else:
            server.speed_up()
