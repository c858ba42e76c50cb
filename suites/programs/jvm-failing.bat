@echo off
rem A JVM that has been given a heap size that it cannot read.
"%~dp0probe.exe" note "%~dp0..\jobs\jvm-probes" %*
echo Invalid maximum heap size: -Xmx 1>&2
exit /b 1
