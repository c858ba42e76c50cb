"""The job `programs/steered`, which takes orders and notes its starts and signals."""

from crosswind.testing import Program, eventually

from ..lifecycle.notes import note_path, notes

STEERED = Program("steered")


def _host(job):
    return job.submission.places[0]


def start_steered(lab, **options):
    """Returns once the job's program runs, and the submit side knows it."""
    job = lab.submit.start_job(on=lab.execute, program=STEERED, **options)
    job.wait_until_running()
    eventually(lambda: notes_of(job)[:1], ["started at 0"], what=f"first note of {job}")
    return job


def notes_of(job):
    return notes(_host(job), f"{job.key}.notes")


def expect_notes(job, *last):
    """Waits until these are the job's latest notes."""
    __tracebackhide__ = True
    eventually(lambda: notes_of(job)[-len(last) :], list(last), what=f"last notes of {job}")


def sandbox_of(job):
    return notes(_host(job), f"{job.key}.sandbox")[0]


def chirp_config_of(job):
    return notes(_host(job), f"{job.key}.sandbox")[1]


def order(job, verb, value):
    """Waits until the job has carried the order out, or has taken one that ends it."""
    __tracebackhide__ = True
    node = _host(job)
    earlier = node.host.list_folder(note_path(node, ""))
    name = f"{job.key}.order.{sum(each.startswith(f'{job.key}.order.') for each in earlier)}"
    node.host.write(note_path(node, name), f"{verb} {value}\n".encode())
    proof = note_path(node, f"{'taken' if verb in ('exit', 'raise') else 'done'}.{name}")
    eventually(lambda: node.host.exists(proof), True, what=f"{job} has obeyed {verb} {value}")
