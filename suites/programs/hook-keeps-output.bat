@echo off
rem A hook that ends, but leaves behind a child that holds its output open.
"%~dp0probe.exe" note "%~dp0..\jobs\hook-calls" %1
start "" /b "%~dp0probe.exe" sleep 600
