@echo off
rem The usual job: KEY SECONDS EXIT_CODE CHATTY. See job.sh, whose twin this is.
setlocal
set "key=%~1"
set "jobs=%CROSSWIND_SCRATCH:/=\%\jobs"
set "probe=%CROSSWIND_SCRATCH:/=\%\programs\probe.exe"
"%probe%" now >started.tmp
set /p started=<started.tmp
del started.tmp
set "heartbeat=%jobs%\%key%.run.%started%"

"%probe%" beat "%heartbeat%" %started% run
"%probe%" identify

:wait
if exist "%jobs%\%key%.finish" goto finish
"%probe%" beat "%heartbeat%" %started% run %2
if errorlevel 1 goto finish
if not "%4"=="0" echo beat %TIME%
"%probe%" sleep 0.3
goto wait

:finish
copy /b input "output.%key%" >nul
echo finished=%key%
"%probe%" beat "%heartbeat%" %started% end
exit /b %3
