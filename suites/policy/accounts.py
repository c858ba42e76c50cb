"""The negotiator's records of its submitters, as `condor_userprio` shows and changes them."""

import re

from crosswind.testing import eventually


def submitter(lab, user):
    return f"{user}@{lab.submit.fqdn}"


def _value(text):
    return float(text) if re.fullmatch(r"[-+.\dE]+", text) else text.strip('"')


def accounts(manager, *options):
    """Each record, by the submitter's or group's name without its domain."""
    text = manager.tool(
        "condor_userprio", "-negotiator", "-allusers", "-long", "-modular", *options
    )
    records = [
        {name: _value(value) for name, value in re.findall(r"^(\w+) = (.*)$", ad, re.MULTILINE)}
        for ad in text.split("\n\n")
    ]
    return {record["Name"].partition("@")[0]: record for record in records if "Name" in record}


def account_of(manager, name, *options):
    """A probe for one record."""

    def account():
        return accounts(manager, *options).get(name)

    return account


def accounting_ads_of(manager):
    """A probe for the copies of the records that the collector has."""

    def accounting_ads():
        return manager.status("-any", "-constraint", 'MyType == "Accounting"')

    return accounting_ads


def set_account(lab, user, **settings):
    """`factor=2` is `-setfactor USER 2`. The negotiator acts on most of them a moment later."""
    eventually(lambda: lab.manager.status("-negotiator"))
    for name, value in settings.items():
        lab.manager.tool("condor_userprio", f"-set{name}", submitter(lab, user), value)
