#!/bin/sh
# KEY SECONDS. The usual job looks round five times a second, which would hold the clock back.
exec sleep "$2"
