@echo off
rem Runs local-websearch-mcp from this clone, as scripts/run does elsewhere than Windows.
setlocal
for %%p in ("%~dp0..") do set "root=%%~fp"

set "UV=%root%\.uv\Scripts\uv.exe"
for %%p in (uv.exe) do if not "%%~$PATH:p"=="" set "UV=%%~$PATH:p"

rem Once .venv is current, starting needs neither uv nor a network.
if not exist "%root%\.venv\pyproject.synced" goto install
fc /b "%root%\pyproject.toml" "%root%\.venv\pyproject.synced" >nul 2>&1
if not errorlevel 1 goto run

:install
if exist "%UV%" goto sync
echo Installing uv into .uv 1>&2
py -3 -m venv "%root%\.uv" >nul 2>&1
if errorlevel 1 python -m venv "%root%\.uv" 1>&2
if errorlevel 1 exit /b 1
"%root%\.uv\Scripts\python.exe" -m pip install --quiet "uv>=0.13,<1" 1>&2
if errorlevel 1 exit /b 1

:sync
set "UV_PROJECT_ENVIRONMENT=%root%\.venv"
set "VIRTUAL_ENV="
"%UV%" sync --quiet --inexact --compile-bytecode --no-dev --project "%root%" 1>&2
if errorlevel 1 exit /b 1
copy /y "%root%\pyproject.toml" "%root%\.venv\pyproject.synced" >nul

:run
"%root%\.venv\Scripts\local-websearch-mcp.exe" %*
exit /b %errorlevel%
