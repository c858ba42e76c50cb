"""What runs before, around and after a job: hooks, pre and post commands, and the wrapper."""

import pytest

from crosswind.testing import (
    HELD,
    LINUX,
    EventKind,
    Executing,
    Program,
    at_least,
    count,
    eventually,
    has,
    includes,
    matching,
)

from ..lifecycle.notes import note_path, notes
from .steering import expect_notes, order, start_steered

pytestmark = [pytest.mark.activate, pytest.mark.applies(platforms=LINUX)]

STARTER_HOOKS = pytest.mark.config(
    "execute",
    SITE_HOOK_PREPARE_JOB_BEFORE_TRANSFER=Program("hook-prepare"),
    SITE_HOOK_PREPARE_JOB=Program("hook-prepare"),
    SITE_HOOK_UPDATE_JOB_INFO=Program("hook-report"),
    SITE_HOOK_JOB_EXIT=Program("hook-report"),
    STARTER_INITIAL_UPDATE_INTERVAL=1,
)


def hooked(keyword="SITE", **answers):
    """Submit commands that choose the hooks, and what `hook-prepare` answers."""
    return {"MY.HookKeyword": f'"{keyword}"'} | {f"MY.Answer{k}": v for k, v in answers.items()}


def said(job):
    return " ".join(event.text for event in job.event_log())


@pytest.mark.requirement("ACT-53")
@STARTER_HOOKS
def test_starter_calls_its_hooks_in_order_and_says_why_each_run_ended(lab, execute):
    job = start_steered(lab, **hooked())
    eventually(lambda: notes(execute, "ad.update"), includes('JobState = "Running"'))

    lab.submit.tool("condor_vacate_job", "-fast", job.id)
    job.wait_until_running(starts=2)
    expect_notes(job, "started at 0", "started at 0")
    order(job, "reach", 1)
    order(job, "exit", 6)

    events = eventually(job.events, count(at_least(5)))
    prepared = ["prepare without input", "prepare with input"]
    assert notes(execute, "hooks")[:6] == [*prepared, "evict", *prepared, "exit"]
    assert notes(execute, "ad.exit") == includes("ExitCode = 6", "ExitBySignal = false")
    assert events[4:] == [EventKind.Terminated], f"after its exit hook the job had {events[4:]}"
    assert (job.finish().exit_code, job.read("progress")) == (6, b"1\n")


@pytest.mark.requirement("ACT-54")
@pytest.mark.parametrize(
    "hold_code",
    [
        pytest.param(
            19,
            id="starter",
            marks=pytest.mark.config("execute", SITE_HOOK_PREPARE_JOB=Program("hook-prepare")),
        ),
        pytest.param(
            48,
            id="shadow",
            marks=pytest.mark.config(
                "submit", SITE_HOOK_SHADOW_PREPARE_JOB=Program("hook-prepare")
            ),
        ),
    ],
)
def test_prepare_hook_changes_a_job_holds_it_or_sends_it_back(lab, hold_code):
    changed = lab.submit.start_job(
        script=None,
        executable="/bin/echo",
        transfer_executable=False,
        arguments="old",
        **hooked(Args='"new"'),
    )
    held = lab.submit.start_job(**hooked(HookStatusCode=7, HookStatusMessage='"no licence"'))
    sent_back = lab.submit.start_job(**hooked(HookStatusCode=300, HookStatusMessage='"not now"'))

    assert changed.finish().stdout == "new\n"
    refusal = has(HoldReasonCode=hold_code, HoldReasonSubCode=7, HoldReason=matching("no licence"))
    eventually(held.ad, has(JobStatus=HELD) & refusal)
    eventually(lambda: said(sent_back), matching("not now.*not now"))
    assert held.runs() == sent_back.runs() == []


@pytest.mark.requirement("ACT-55")
@pytest.mark.config(
    "submit",
    SLOW_HOOK_SHADOW_PREPARE_JOB=Program("hook-hangs"),
    SLOW_HOOK_SHADOW_PREPARE_JOB_TIMEOUT=3,
)
@pytest.mark.config(
    "execute", LATE_HOOK_JOB_EXIT=Program("hook-hangs"), LATE_HOOK_JOB_EXIT_TIMEOUT=3
)
def test_hook_that_hangs_is_given_up_after_its_time_out(lab):
    ending = lab.submit.start_job(seconds=0, **hooked("LATE"))
    starting = lab.submit.start_job(**hooked("SLOW"))

    assert ending.finish(within=25).starts == 1
    assert ending.event_log(EventKind.Terminated)[0].time - ending.runs()[0].last_beat >= 2
    eventually(lambda: said(starting), matching("hook execution timed out"))
    assert starting.runs() == []


@pytest.mark.requirement("ACT-56")
@pytest.mark.config(
    "execute", USER_JOB_WRAPPER=Program("wrapper"), STARTER_ALLOW_JOB_PRE_AND_POST_CMD=True
)
def test_pre_command_wrapper_job_and_post_command_run_in_that_order(lab, execute):
    step = f'"{execute.install(Program("step"))}"'

    def start(pre, main, post):
        around = {"PreCmd": step, "PreArguments": f'"{pre}"', "SuccessPreExitCode": 0}
        around |= {"PostCmd": step, "PostArguments": f'"{post}"', "SuccessPostExitCode": 0}
        commands = {f"MY.{name}": value for name, value in around.items()}
        return lab.submit.start_job(program=Program("step"), arguments=main, **commands)

    whole = start("pre", "job 3", "post")
    early, late = start("pre 1", "job", "post"), start("pre", "job", "post 1")

    assert whole.finish().exit_code == 3
    assert whole.read("steps").split() == [b"pre", b"wrapper", b"job", b"post"]
    eventually(early.ad, has(JobStatus=HELD, HoldReasonCode=43))
    eventually(late.ad, has(JobStatus=HELD, HoldReasonCode=44))


@pytest.mark.requirement("ACT-57")
@STARTER_HOOKS
@pytest.mark.topology("one-slot", submit=None)
@pytest.mark.config(
    "execute",
    STARTD_JOB_HOOK_KEYWORD="SITE",
    SITE_HOOK_FETCH_WORK=Program("fetch-work"),
    SITE_HOOK_PREPARE_JOB_BEFORE_TRANSFER="",
    FetchWorkDelay='Activity == "Idle" ? 1 : 600',
    WANT_SUSPEND=True,
)
def test_fetched_job_has_its_life_told_by_hooks_and_in_the_starters_log(execute):
    def offer(key):
        ad = {
            "Cmd": execute.install(Program("job")),
            "Args": f"{key} -1 5 0",
            "StarterUserLog": note_path(execute, f"{key}.log"),
            **dict.fromkeys(("Owner", "OsUser"), execute.host.user),
        }
        lines = [f'{name} = "{value}"' for name, value in ad.items()]
        lines += ["JobUniverse = 5", "RequestCpus = 1", "RequestMemory = 128", "RequestDisk = 1024"]
        execute.host.write(note_path(execute, f"work.{key}"), "\n".join(lines).encode())

    def events(key):
        return [
            EventKind(int(line[:3])) for line in notes(execute, f"{key}.log") if line[:3].isdigit()
        ]

    offer("first")
    eventually(lambda: notes(execute, "ad.update"), includes('JobState = "Running"'))
    execute.reconfig(SUSPEND=True, CONTINUE=False)
    eventually(lambda: events("first"), includes(EventKind.Suspended))
    execute.reconfig(SUSPEND=False, CONTINUE=True)
    eventually(lambda: events("first"), includes(EventKind.Unsuspended))
    execute.tool("condor_vacate")
    eventually(
        lambda: events("first"),
        [Executing, EventKind.Suspended, EventKind.Unsuspended, EventKind.Evicted],
    )

    execute.host.write(note_path(execute, "second.finish"), b"")
    offer("second")
    eventually(lambda: events("second"), [Executing, EventKind.Terminated])
    assert notes(execute, "hooks") == [
        "prepare without input",
        "evict",
        "prepare without input",
        "exit",
    ]
    assert notes(execute, "ad.exit") == includes("ExitCode = 5")
