"""Hosts that are QEMU virtual machines: the shipped i686 guest, or a site's own image."""
