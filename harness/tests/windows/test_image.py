"""What a Windows disk image is given: QEMU's hardware, and the time once it has booted."""

import os
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from crosswind.model.errors import HarnessError
from crosswind.model.site import Image
from crosswind.runtimes.namespace.taps import plug_tap
from crosswind.runtimes.vm.image import boot_image
from crosswind.runtimes.windows.vm import set_clock

from ..machines.premises import open_fabric
from .subject import host_on
from .test_sources import HOST_KEY

pytestmark = pytest.mark.slow

VIRTIO = 0x1AF4
HOUR = 3600


@pytest.mark.parametrize(
    ("platform", "settings", "virtio", "hours_ahead"),
    [
        ("windows-x86_64", {}, False, 9),
        ("windows-x86_64", {"devices": "virtio"}, True, 9),
        ("linux-x86_64", {}, True, 0),
    ],
)
def test_an_image_gets_the_hardware_that_its_system_expects(
    tmp_path, monkeypatch, platform, settings, virtio, hours_ahead
):
    monkeypatch.setenv("TZ", "JST-9")
    (tmp_path / "disk").write_bytes(bytes(1 << 20))
    account = {"user": "a", "host_key": f"ssh-ed25519 {HOST_KEY}"}
    image = Image(platform=platform, disk=tmp_path / "disk", memory_mb=128, **account, **settings)
    with (
        open_fabric() as (network, _),
        os.fdopen(plug_tap(network)[0]) as tap,
        closing(boot_image("guest", image, tap.fileno(), None)) as machine,
    ):
        (bus,) = machine.qemu.ask("query-pci")
        rtc = machine.qemu.ask("qom-get", path="/machine", property="rtc-time")
    assert (VIRTIO in [device["id"]["vendor"] for device in bus["devices"]]) is virtio
    day = (rtc["tm_year"] + 1900, rtc["tm_mon"] + 1, rtc["tm_mday"])
    shown = datetime(*day, rtc["tm_hour"], rtc["tm_min"], tzinfo=UTC).timestamp()
    assert round((shown - time.time()) / HOUR) == hours_ahead


def test_a_clock_in_another_time_zone_is_set_and_one_that_stays_wrong_is_an_error(wine):
    changes = wine.folder / "clock"
    changes.write_text(f"{8 * HOUR}\n")

    def error():
        return sum(map(float, changes.read_text().split()))

    with host_on(wine) as host:
        describe = host.agent.describe

        def describe_with_the_error():
            system = describe()
            return system._replace(milliseconds=system.milliseconds + 1000 * error())

        host.agent.describe = describe_with_the_error
        with pytest.raises(HarnessError, match=r"its clock stays \+28\d\d\d s out"):
            set_clock(host)
        wine.replace_network_commands()
        set_clock(host)
    assert abs(error()) < 5
