"""A fault, a workload and an invariant of a site's own. Importing this file makes them known."""

from crosswind.testing import Breach, Cluster, Fault, Invariant, Node, Workload


class Drain(Fault):
    """An administrator closes an execute host to new jobs, and later opens it again."""

    kind = "drain"
    host: Node

    def apply(self):
        self._policy = self.host.knob("START")
        self.host.reconfig(START=False)

    def prove(self):
        # The proof comes from the startd itself, and not from the file that was written.
        return sum(slot["Start"] is False for slot in self.host.direct_slots())

    def undo(self):
        self.host.reconfig(START=self._policy)


class Ramp(Workload):
    """Each cluster has one job more than the last."""

    kind = "ramp"
    steps: int = 3
    gap: float = 2

    def clusters(self):
        return [Cluster(at=n * self.gap, count=n + 1, seconds=1) for n in range(self.steps)]


class PromptStart(Invariant):
    """The site promises its users that a job starts within two minutes."""

    kind = "prompt_start"

    def check(self, history):
        for job, submit_host in history.jobs.items():
            for submitted in history.events(job, "Submitted"):
                started = min([history.end, *(run.started for run in history.runs(job))])
                if (waited := started - submitted.time) > 120:
                    text = f"{job} waited for {waited:.0f} s"
                    yield Breach("job started late", text, started, host=submit_host)
