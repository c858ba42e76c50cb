@echo off
rem A hook that neither reads, writes nor ends.
"%~dp0probe.exe" note "%~dp0..\jobs\hook-calls" %1
"%~dp0probe.exe" sleep 600
