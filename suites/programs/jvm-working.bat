@echo off
rem Answers HTCondor's probe as a JVM would, though not while jobs\jvm-hangs exists.
"%~dp0probe.exe" note "%~dp0..\jobs\jvm-probes" %*

:wait
if not exist "%~dp0..\jobs\jvm-hangs" goto answer
"%~dp0probe.exe" sleep 0.3
goto wait

:answer
echo JavaVendor = "Crosswind"
echo JavaVersion = "21.0.1"
echo ***
