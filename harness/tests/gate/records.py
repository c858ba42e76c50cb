"""Small records of runs, to compare and merge."""

from crosswind.model.results import BuildRecord, Result, Run
from crosswind.model.verdict import judge

X86 = "linux-x86_64"


def build(version="23.9.6", sha256="a" * 64, name="candidate"):
    return BuildRecord(name=name, platform=X86, version=version, sha256=sha256)


def result(outcome, requirement="ADS-01", test="test_a", platform=X86, **more):
    where = {"platform": platform, "runtime": "namespace"}
    return Result(requirement=requirement, test=test, outcome=outcome, **where, **more)


def run(*results, **more):
    usual = {"verdict": judge(results), "seconds": 1.0, "builds": [build()]}
    return Run(**{**usual, **more}, results=list(results))
