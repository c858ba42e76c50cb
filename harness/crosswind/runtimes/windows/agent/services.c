/* Services. `sc` would do, but that it prints in the machine's language. */
#include "agent.h"

#include <wchar.h>

static SC_HANDLE held(SC_HANDLE handle)
{
    return hold(handle, CloseServiceHandle);
}

static SC_HANDLE open_service(const wchar_t *name, DWORD access)
{
    SC_HANDLE all = held(OpenSCManagerW(NULL, NULL, SC_MANAGER_CONNECT));
    return held(OpenServiceW(all, name, access));
}

/* name, command line. It runs as Local System, and only when it is asked to. */
void create_service(void)
{
    wchar_t *name = take_text(), *command = take_text();
    SC_HANDLE all = held(OpenSCManagerW(NULL, NULL, SC_MANAGER_CREATE_SERVICE));
    held(CreateServiceW(all, name, name, SERVICE_QUERY_STATUS, SERVICE_WIN32_OWN_PROCESS,
                        SERVICE_DEMAND_START, SERVICE_ERROR_NORMAL, command, NULL, NULL, NULL,
                        NULL, NULL));
}

/* name, a REG_MULTI_SZ of NAME=VALUE */
void set_service_environment(void)
{
    static const wchar_t SERVICES[] = L"SYSTEM\\CurrentControlSet\\Services\\";
    wchar_t *name = take_text(), *key = allocate(sizeof SERVICES + wcslen(name) * sizeof *name);
    Field variables = take();
    open_service(name, SERVICE_QUERY_STATUS);
    DWORD error = RegSetKeyValueW(HKEY_LOCAL_MACHINE, wcscat(wcscpy(key, SERVICES), name),
                                  L"Environment", REG_MULTI_SZ, variables.bytes, variables.size);
    if (error)
        fail(error);
}

/* name -> state, pid, exit code, command line */
void query_service(void)
{
    SC_HANDLE service = open_service(take_text(), SERVICE_QUERY_STATUS | SERVICE_QUERY_CONFIG);
    SERVICE_STATUS_PROCESS status;
    DWORD most = 8192, size;
    QUERY_SERVICE_CONFIGW *config = allocate(most);
    must(QueryServiceStatusEx(service, SC_STATUS_PROCESS_INFO, (BYTE *)&status, sizeof status,
                              &size));
    must(QueryServiceConfigW(service, config, most, &size));
    give_number(status.dwCurrentState);
    give_number(status.dwProcessId);
    give_number(status.dwWin32ExitCode);
    give_text(config->lpBinaryPathName);
}

/* name, argument... */
void start_service(void)
{
    SC_HANDLE service = open_service(take_text(), SERVICE_START);
    const wchar_t *arguments[16];
    DWORD count = 0;
    while (more() && count < ARRAYSIZE(arguments))
        arguments[count++] = take_text();
    must(StartServiceW(service, count, count ? arguments : NULL));
}

/* name. Asks, and does not wait for the service to end. */
void stop_service(void)
{
    SERVICE_STATUS status;
    must(ControlService(open_service(take_text(), SERVICE_STOP), SERVICE_CONTROL_STOP, &status));
}

/* name */
void delete_service(void)
{
    SC_HANDLE service = open_service(take_text(), DELETE);
    must(DeleteService(service) || GetLastError() == ERROR_SERVICE_MARKED_FOR_DELETE);
}
