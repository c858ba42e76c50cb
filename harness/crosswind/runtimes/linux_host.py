"""What Linux hosts have in common, whichever runtime made them: folders, accounts and one cable."""

from crosswind.model.placement import DOMAIN
from crosswind.model.platforms import LINUX_I686, Platform
from crosswind.runtimes.addresses import GATEWAYS, family_of
from crosswind.runtimes.linux_controls import IP_BATCH, interface_setup
from crosswind.runtimes.posix import PosixHost
from crosswind.system.guard import ON_A_HOST

#: Part of a boot script, run in the host's root before it is entered. Only root can make devices,
#: so a root that an ordinary user built, or that came from an image, borrows the machine's.
LEND_DEVICES = """
[ -c dev/null ] || for device in null zero full random urandom tty; do
    : >dev/$device
    mount -n -c --bind /dev/$device dev/$device
done
[ -L dev/fd ] || ln -s /proc/self/fd dev/fd
[ -L dev/stdin ] || { ln -s fd/0 dev/stdin; ln -s fd/1 dev/stdout; ln -s fd/2 dev/stderr; }
"""

# Some distributions' nsswitch.conf answers for a host's own name, whatever the lab's DNS says.
_SETTLE = f"""{ON_A_HOST}
set -e
for file in /etc/resolv.conf /etc/nsswitch.conf; do [ ! -L $file ] || rm $file; done
printf 'nameserver %s\\nsearch {DOMAIN}\\n' "$1" >/etc/resolv.conf
printf 'passwd: files\\ngroup: files\\nhosts: files dns\\n' >/etc/nsswitch.conf
printf '%s localhost\\n' $2 >/etc/hosts
shift 2
for account in alice:x:4000 condor:x:4001 bob:x:4002; do
    [[ $'\\n'$(</etc/passwd) != *$'\\n'${{account%%:*}}:* ]] || continue
    echo "$account:${{account##*:}}::/tmp:/bin/sh" >>/etc/passwd
    echo "$account:" >>/etc/group
done
{IP_BATCH}
"""


def personality(platform: Platform) -> list[str]:
    """An argv prefix. HTCondor takes Arch from uname, which says i686 only under this one."""
    return ["setarch", "i686"] if platform == LINUX_I686 else []


class LinuxHost(PosixHost):
    home = "/var/lib/crosswind"
    scratch = "/var/tmp/crosswind"
    user = "alice"
    service_user = "condor"

    def settle(self, card: str = "eth0", *more: str) -> None:
        """Makes that interface eth0, and the router the host's one gateway and name server.

        `more` are further commands for `ip`.
        """
        links = [f"link set {card} name eth0", "link set eth0 addrgenmode none", "link set lo up"]
        loopback = "127.0.0.1" if self.stack == "ipv4" else "127.0.0.1 ::1"
        names = [GATEWAYS[family_of(self.address)], loopback]
        self._script(_SETTLE, *names, *links, *interface_setup(self.addresses), *more)
