import re

from crosswind.testing import Cluster, Plan, ScheduledFault

from .reference import PAGE, reference


def test_page_describes_each_fault_as_its_class_does():
    assert PAGE.read_text().endswith(reference()), "run python -m harness.tests.faults.reference"


def test_chaos_page_names_every_key_of_a_plan():
    page = PAGE.with_name("chaos.md").read_text()
    keys = {
        field.alias or name
        for table in (Plan, Cluster, ScheduledFault)
        for name, field in table.model_fields.items()
    }
    assert keys - set(re.findall(r"`(\w+)`", page)) == set()
