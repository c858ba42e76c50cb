@echo off
rem A startd cron job that does as it should.
echo SiteHealthy = true
