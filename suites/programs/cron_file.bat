@echo off
rem A startd cron job: FILE. Prints the file, and then adds a byte to FILE.runs.
setlocal
set "file=%~1"
type "%file:/=\%"
"%~dp0probe.exe" note "%file%.runs"
