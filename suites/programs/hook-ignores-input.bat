@echo off
rem A hook that ends without reading its input.
"%~dp0probe.exe" note "%~dp0..\jobs\hook-calls" %1
