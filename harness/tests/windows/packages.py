"""A zip and an MSI laid out as HTCondor's are, around programs of the tests' own."""

import subprocess
import uuid
import zipfile
from pathlib import Path

from crosswind.builds.install.windows import PROGRAMS
from crosswind.builds.mingw import compile_for_windows
from crosswind.system.cache import Cache
from crosswind.system.programs import require

STANDINS = Path(__file__).with_name("standins")

_PRODUCT = """<?xml version="1.0"?>
<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
  <Product Id="{product}" UpgradeCode="{family}" Name="Stand-in" Version="0.0.1" Language="1033"
           Manufacturer="Crosswind's tests">
    <Package InstallerVersion="200" Compressed="yes"/>
    <Media Id="1" Cabinet="all.cab" EmbedCab="yes"/>
    <Directory Id="TARGETDIR" Name="SourceDir">
      <Directory Id="INSTALLDIR" Name="condor">
        <Directory Id="BIN" Name="bin">{components}</Directory>
      </Directory>
    </Directory>
    <Feature Id="All" Level="1">{references}</Feature>
  </Product>
</Wix>
"""
_SERVICE = """
<ServiceInstall Id="Service" Name="condor" Start="auto" Type="ownProcess" ErrorControl="normal"/>
<ServiceControl Id="Control" Name="condor" Start="install" Stop="both" Remove="uninstall"/>
"""


def standin(name: str, *options: str) -> Path:
    return compile_for_windows(name, [STANDINS / f"{name}.c"], Cache(), options)


def make_zip(path: Path, program: bytes, top: str = "condor-0.0.1/", names=PROGRAMS) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(f"{top}bin/{name}.exe", program)
        archive.writestr(f"{top}etc/żółć notes.txt", "notes\r\n")
    return path


def make_msi(path: Path, program: Path, *, service: bool = True) -> Path:
    path.with_name("program.exe").write_bytes(program.read_bytes())
    components = "".join(
        f'<Component Id="{name}" Guid="{uuid.uuid4()}" Win64="yes">'
        f'<File Id="{name}.exe" Name="{name}.exe" Source="program.exe" KeyPath="yes"/>'
        f"{_SERVICE if service and name == 'condor_master' else ''}</Component>"
        for name in PROGRAMS
    )
    references = "".join(f'<ComponentRef Id="{name}"/>' for name in PROGRAMS)
    codes = {"product": uuid.uuid4(), "family": uuid.uuid4()}
    source = _PRODUCT.format(components=components, references=references, **codes)
    path.with_name("product.wxs").write_text(source)
    argv = [require("wixl"), "--arch", "x64", "-o", path.name, "product.wxs"]
    subprocess.run(argv, cwd=path.parent, check=True)
    return path
