"""Queries that several files of this suite make."""


def daemon_ads_of(node):
    """A probe for the ads that describe the host's startd as a whole, rather than a slot."""
    mine = f'MyType == "StartD" && CrosswindHost == "{node.name}"'

    def startd_daemon_ads():
        return node.manager.status("-any", "-constraint", mine)

    return startd_daemon_ads
