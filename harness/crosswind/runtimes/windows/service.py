"""One Windows service. Its state is believed only together with its process."""

from collections.abc import Mapping
from dataclasses import dataclass

from crosswind.model.errors import HarnessError, Unhealthy, Violation
from crosswind.runtimes.windows.channel import Agent, Refused, tolerating
from crosswind.runtimes.windows.text import native
from crosswind.waiting.waits import ticks

STOPPED, RUNNING = "STOPPED", "RUNNING"
_STATES = {1: STOPPED, 2: "START_PENDING", 3: "STOP_PENDING", 4: RUNNING}

_NO_SUCH_SERVICE = 1060
#: The program ended, or never answered, before it had become a service.
_DID_NOT_START = (1053, 1067)
#: It has stopped, is stopping, or is deaf. The wait that follows tells which.
_NOT_LISTENING = (109, 1052, 1053, 1061, 1062)


@dataclass(frozen=True)
class Status:
    state: str
    pid: int
    exit_code: int
    program: str


@dataclass(frozen=True)
class Service:
    _agent: Agent
    name: str

    def __str__(self) -> str:
        return f"the service {self.name} on {self._agent.name}"

    def _ask(self, verb: str, *fields: str | bytes) -> list[bytes]:
        return self._agent.ask(verb, self.name, *fields, about=self.name, limit=150)

    def status(self) -> Status | None:
        """None when there is no such service."""
        with tolerating(_NO_SUCH_SERVICE):
            state, pid, exit_code, command = self._ask("query-service")
            named = _STATES.get(int(state), f"state {int(state)}")
            program = command.split(b'"')[1] if command.startswith(b'"') else command
            return Status(named, int(pid), int(exit_code), program.decode())
        return None

    def _is_alive(self, pid: int) -> bool:
        return str(pid) in [row[0] for row in self._agent.table("processes", 7)]

    def state(self) -> str:
        return self._present().state

    def _present(self) -> Status:
        if (status := self.status()) is None:
            raise HarnessError(f"{self} does not exist")
        return status

    def create(self, program: str, *arguments: str) -> None:
        self._ask("create-service", " ".join([f'"{native(program)}"', *arguments]))

    def set_environment(self, variables: Mapping[str, str]) -> None:
        block = "".join(f"{name}={value}\0" for name, value in variables.items()) + "\0"
        self._ask("set-service-environment", block.encode("utf-16-le"))

    def start(self, *arguments: str, within: float = 60) -> int:
        """Returns the pid of the running service."""
        try:
            self._ask("start-service", *arguments)
        except Refused as error:
            if error.code in _DID_NOT_START:
                raise Unhealthy(f"{self} did not start: {error}") from None
            raise
        for _ in ticks(within):
            status = self._present()
            if status.state == RUNNING and self._is_alive(status.pid):
                return status.pid
            if status.state in (STOPPED, RUNNING):
                raise Unhealthy(f"{self} ended as it started, with code {status.exit_code}")
        raise Unhealthy(f"{self} was still {status.state} {within:g} s after it was started")

    def ask_to_stop(self) -> None:
        with tolerating(*_NOT_LISTENING):
            self._ask("stop-service")

    def stop(self, within: float = 60) -> None:
        """A service that says STOPPED while its process lives on has not stopped."""
        pid = self._present().pid
        self.ask_to_stop()
        for _ in ticks(within):
            state, alive = self.state(), self._is_alive(pid)
            if state == STOPPED and not alive:
                return
        raise Violation(
            f"{self} did not stop in {within:g} s: it is {state}, "
            f"and its process {pid} {'still runs' if alive else 'is gone'}"
        )

    def delete(self) -> None:
        """Its process must have ended."""
        self._ask("delete-service")
        if not any(self.status() is None for _ in ticks(30)):
            raise HarnessError(f"{self} is marked for deletion; close the Services window there")
