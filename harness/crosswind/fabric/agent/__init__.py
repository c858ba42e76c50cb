"""The program on the router.

It may run in a container that has nothing of Crosswind but this folder, so it uses the standard
library and relative imports only.
"""
