/* Stands where HTCondor's programs would, so that the driver has a service to install, start and
 * stop. It is no model of HTCondor, and no suite ever runs on it.
 *
 * As condor_master it is a service with one child. Words in the file that `-c` names make it
 * misbehave: "hang" in STOP_PENDING, "linger" after reporting STOPPED, "orphan" its child, "die".
 */
#include <windows.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static SERVICE_STATUS_HANDLE self;
static HANDLE told_to_stop;

static void report(DWORD state, DWORD code)
{
    SetServiceStatus(self, &(SERVICE_STATUS){SERVICE_WIN32_OWN_PROCESS, state,
                                             SERVICE_ACCEPT_STOP, code, 0, 0, 60000});
}

static void WINAPI on_control(DWORD control)
{
    if (control == SERVICE_CONTROL_STOP) {
        report(SERVICE_STOP_PENDING, 0);
        SetEvent(told_to_stop);
    }
}

static void log_line(const char *config, const char *text)
{
    char path[1024];
    snprintf(path, sizeof path, "%s\\..\\log\\MasterLog", config);
    FILE *log = fopen(path, "a");
    if (log) {
        char stamp[32];
        strftime(stamp, sizeof stamp, "%m/%d/%y %H:%M:%S", gmtime(&(time_t){time(NULL)}));
        fprintf(log, "%s.000 (pid:%lu) %s\n", stamp, GetCurrentProcessId(), text);
        fclose(log);
    }
}

static void WINAPI serve(DWORD argc, char **argv)
{
    char wishes[8192] = "", child[1024];
    const char *config = argc > 2 && strcmp(argv[1], "-c") == 0 ? argv[2] : "";
    FILE *file = fopen(config, "r");
    if (file) {
        fread(wishes, 1, sizeof wishes - 1, file);
        fclose(file);
    }
    told_to_stop = CreateEventA(NULL, TRUE, FALSE, NULL);
    self = RegisterServiceCtrlHandlerA("condor", on_control);
    if (strstr(wishes, "STANDIN = die")) {
        report(SERVICE_STOPPED, 44);
        ExitProcess(44);
    }

    PROCESS_INFORMATION startd;
    GetModuleFileNameA(NULL, child, sizeof child);
    strcpy(strrchr(child, '\\'), "\\condor_startd.exe");
    CreateProcessA(child, (char[]){"condor_startd -f"}, NULL, NULL, FALSE, DETACHED_PROCESS, NULL,
                   NULL, &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &startd);
    log_line(config, "started");
    report(SERVICE_RUNNING, 0);

    WaitForSingleObject(told_to_stop, INFINITE);
    if (strstr(wishes, "STANDIN = hang"))
        Sleep(INFINITE);
    if (!strstr(wishes, "STANDIN = orphan"))
        TerminateProcess(startd.hProcess, 0);
    log_line(config, "stopped");
    report(SERVICE_STOPPED, 0);
    if (strstr(wishes, "STANDIN = linger"))
        Sleep(INFINITE);
    ExitProcess(0);
}

int main(int argc, char **argv)
{
    if (strstr(argv[0], "condor_version")) {
        puts("$CondorVersion: 0.0.1 2026-01-01 stand-in $");
    } else if (strstr(argv[0], "condor_master")) {
        StartServiceCtrlDispatcherA((SERVICE_TABLE_ENTRYA[]){{"condor", serve}, {NULL, NULL}});
        Sleep(INFINITE);
    } else if (strstr(argv[0], "condor_startd")) {
        Sleep(INFINITE);
    } else {
        const char *config = getenv("CONDOR_CONFIG");
        printf("%s\n", config ? config : "no CONDOR_CONFIG");
    }
    return 0;
}
