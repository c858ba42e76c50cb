"""What can be done to a Windows machine, which is not Crosswind's to cut off or fill up."""

from crosswind.model.errors import NotApplicable
from crosswind.runtimes.controls import Controls
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.link import LabLink


class WindowsControls(Controls):
    """Its link is its place on the fabric. The interface that SSH uses is left alone."""

    def __init__(self, host: WindowsHost, link: LabLink) -> None:
        super().__init__(host.name)
        self._host = host
        self._link = link

    def _cannot(self, action: str) -> NotApplicable:
        return NotApplicable(f"{self._name} is a Windows machine, where Crosswind cannot {action}")

    def link_is_up(self) -> bool:
        return bool(self._link.addresses())

    def set_link(self, *, up: bool) -> None:
        self._link.lower_interface()
        if up:
            self._link.raise_interface()

    def renumber(self, address: str) -> None:
        self._host.address = address
        self.set_link(up=True)
