"""What a pool holds at a moment of rest. None of it may grow from one day to the next."""

import re

DAEMONS = ("master", "collector", "negotiator", "schedd", "startd", "shared_port", "procd")
#: By how much each level may rise.
SLACK = {"kilobytes": 1024, "descriptors": 1, "sessions": 10, "ads": 0, "claims": 0}


def _of_processes(node):
    for daemon in DAEMONS:
        for process in node.processes(daemon):
            folder, whose = f"/proc/{process.pid}", f"the {daemon} on {node}"
            status = node.host.read(f"{folder}/status").decode()
            yield ("kilobytes", whose), int(re.search(r"RssAnon:\s*(\d+)", status)[1])
            yield ("descriptors", whose), len(node.host.list_folder(f"{folder}/fd"))


def levels(lab):
    """By what is counted, and whose it is."""
    found = dict(level for node in lab.nodes for level in _of_processes(node))
    ads = lab.manager.status("-any")
    for ad in ads:
        if "MonitorSelfSecuritySessions" in ad:
            found["sessions", f"{ad['MyType']} {ad['Name']}"] = ad["MonitorSelfSecuritySessions"]
    found["ads", "the collector"] = len(ads)
    found["claims", "the pool"] = sum(ad.get("State") == "Claimed" for ad in ads)
    return found


def growth(early, late):
    """A leak raises even the lowest level of a day, which a burst of work does not."""
    grown = []
    for what, whose in late[-1]:
        before, after = (min(each.get((what, whose), 0) for each in day) for day in (early, late))
        if after > before + SLACK[what]:
            grown.append(f"{what} of {whose}: {before} -> {after}")
    return grown
