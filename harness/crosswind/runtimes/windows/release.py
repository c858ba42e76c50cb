"""Puts a build of HTCondor on a Windows machine, with a service to run it, and takes it off.

In the host's `release` folder:

    unpacked/      the files of a zip or an MSI
    unpacked.id    which build that is, written last
    installer.msi  there for as long as it may be installed
    installed/     where it installs itself

An MSI changes the whole machine and replaces an installed HTCondor. So it is run only on a
disposable machine that has none. Anywhere else its files are used as a zip's are.
"""

from crosswind.builds.build import Build
from crosswind.builds.install.windows import installer_of
from crosswind.model.errors import HarnessError, Unhealthy
from crosswind.runtimes.host import Completed
from crosswind.runtimes.windows.host import WindowsHost
from crosswind.runtimes.windows.service import RUNNING, STOPPED, Service
from crosswind.runtimes.windows.text import decode_output, is_inside
from crosswind.waiting.waits import eventually

OWN_SERVICE = "crosswind"
INSTALLED_SERVICE = "condor"

#: The MSI starts its service at once. With these answers that is a master alone, in no pool.
_ANSWERS = ("NEWPOOL=N", "POOLHOSTNAME=127.0.0.1", "RUNJOBS=N", "SUBMITJOBS=N")
#: The second asks for a restart.
_SUCCESS = (0, 3010)
#: Another installation is under way, or policy forbids it: no fault of the MSI's.
_MACHINE_REFUSED = (1601, 1618, 1625)
_INSTALLER_DEADLINE = 900


def has_own_htcondor(host: WindowsHost) -> bool:
    """Whether the machine's owner has installed one."""
    if (status := Service(host.agent, INSTALLED_SERVICE).status()) is None:
        return False
    if not host.exists(host.release):
        return True
    spellings = (host.release, host.plain_path(host.release))
    return not any(is_inside(status.program, each) for each in spellings)


def install(host: WindowsHost, build: Build) -> tuple[str, Service]:
    """Returns RELEASE_DIR, and the service, which is left stopped."""
    host.make_folders(host.release)
    installer = installer_of(build)
    if installer and host.disposable and not has_own_htcondor(host):
        host.write(f"{host.release}/installer.msi", installer.read_bytes())
        return _run_installer(host, build)
    folder = f"{host.release}/unpacked"
    if not host.exists(f"{folder}.id") or host.read(f"{folder}.id") != build.sha256.encode():
        host.remove(f"{folder}.id")
        host.remove(folder)
        files = (path for path in sorted(build.root.rglob("*")) if path.is_file())
        host.write_many((f"{folder}/{p.relative_to(build.root)}", p.read_bytes()) for p in files)
        host.write(f"{folder}.id", build.sha256.encode())
    service = Service(host.agent, OWN_SERVICE)
    service.create(f"{folder}/bin/condor_master.exe")
    return folder, service


def _msiexec(host: WindowsHost, verb: str, *answers: str) -> Completed:
    here = host.plain_path(host.release)
    argv = ["msiexec", verb, f"{here}\\installer.msi", "/qn", "/norestart"]
    argv += ["/l*", f"{here}\\installer.log", *answers]
    return host.run(argv, deadline=_INSTALLER_DEADLINE)


def _run_installer(host: WindowsHost, build: Build) -> tuple[str, Service]:
    done = _msiexec(host, "/i", f"INSTALLDIR={host.plain_path(host.release)}\\installed", *_ANSWERS)
    if done.status not in _SUCCESS:
        blame = HarnessError if done.status in _MACHINE_REFUSED else Unhealthy
        log = f"{host.release}/installer.log"
        written = host.read(log) if host.exists(log) else b"it wrote no log"
        words = decode_output(written, host.system.code_page).split()
        raise blame(
            f"{build.source} did not install on {host.name}: "
            f"msiexec exited {done.status}: {' '.join(words)[-400:]}"
        )
    folder, service = f"{host.release}/installed", Service(host.agent, INSTALLED_SERVICE)
    if not host.exists(f"{folder}/bin/condor_master.exe") or service.status() is None:
        raise Unhealthy(
            f"{build.source} claims to have installed on {host.name}, but it left no "
            f"bin\\condor_master.exe in INSTALLDIR, or no service {service.name}"
        )
    eventually(lambda: service.state() in (RUNNING, STOPPED), True, what=f"{service} has started")
    service.stop()
    return folder, service


def uninstall(host: WindowsHost, *, keep_files: bool) -> None:
    """Undoes an `install`, even a dead run's or half of one. Its processes must have ended."""
    if (service := Service(host.agent, OWN_SERVICE)).status():
        service.delete()
    if host.exists(f"{host.release}/installer.msi"):
        if not has_own_htcondor(host):
            done = _msiexec(host, "/x")
            if Service(host.agent, INSTALLED_SERVICE).status():
                raise HarnessError(f"{host.agent.name}: HTCondor is still installed after {done}")
        for name in ("installed", "installer.log", "installer.msi"):
            host.remove(f"{host.release}/{name}")
    if not keep_files:
        host.remove(host.release)
