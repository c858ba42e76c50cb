import pytest

from crosswind.testing import EMPTY, LINUX, Program, all_have, always, eventually, none_has

from .notes import note_path, notes

pytestmark = [
    pytest.mark.lifecycle,
    pytest.mark.applies(platforms=LINUX),
    pytest.mark.topology("single", submit=None),
    pytest.mark.config("execute", JAVA=Program("jvm-working")),
]


@pytest.mark.requirement("LIFE-14")
def test_slot_has_java_when_the_probe_succeeds(execute):
    assert execute.slots() == all_have(HasJava=True, JavaVersion="21.0.1")


@pytest.mark.requirement("LIFE-14")
@pytest.mark.config("execute", JAVA=Program("jvm-failing"))
def test_slot_is_advertised_without_java_when_the_probe_fails(execute):
    assert notes(execute, "jvm-probes")
    assert execute.slots() == all_have(HasFileTransfer=True) & none_has(HasJava=True)


@pytest.mark.requirement("LIFE-15")
@pytest.mark.unstarted("execute")
def test_hanging_jvm_keeps_the_slots_unadvertised_until_it_answers(lab, execute):
    execute.host.write(note_path(execute, "jvm-hangs"), b"")
    lab.start(execute, wait=False)
    eventually(lambda: notes(execute, "jvm-probes"))

    eventually(lambda: execute.ads("master"))
    always(execute.slots, EMPTY, seconds=10)

    execute.host.remove(note_path(execute, "jvm-hangs"))

    eventually(execute.slots, all_have(HasJava=True))
