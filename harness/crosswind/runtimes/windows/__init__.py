"""The Windows dialect of the host interface, over OpenSSH. It has met Wine, but not Windows."""
