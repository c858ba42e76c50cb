@echo off
rem A daemon that knows nothing of HTCondor. It notes its starts in jobs\plain-daemon, but unlike
rem its twin not its stop: a batch file cannot catch Ctrl+Break.
rem With the argument "exit" it ends at once, with the status that follows.
"%~dp0probe.exe" note "%~dp0..\jobs\plain-daemon" start %*
if "%1"=="exit" exit /b %2
"%~dp0probe.exe" sleep 86400
