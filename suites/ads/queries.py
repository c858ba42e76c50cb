"""Probes and waits that several files of this suite share."""

from crosswind.testing import all_have, at_least, eventually


def daemon_ads_of(node):
    """A probe for the ads that describe the host's startd as a whole, rather than a slot."""
    mine = f'MyType == "StartD" && CrosswindHost == "{node.name}"'

    def startd_daemon_ads():
        return node.manager.status("-any", "-constraint", mine)

    return startd_daemon_ads


def after_updates(node, number, *, at=None):
    """The host's first slot, once its startd has sent so many more updates."""

    def slots():
        return node.ads("startd", at=at)

    sent = eventually(slots)[0]["UpdateSequenceNumber"]
    return eventually(slots, all_have(UpdateSequenceNumber=at_least(sent + number)))[0]
