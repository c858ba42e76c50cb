/* Starting programs. The command line is used as it comes: no shell sees it. */
#include "agent.h"

static SECURITY_ATTRIBUTES INHERITED = {sizeof INHERITED, NULL, TRUE};

static HANDLE open_stream(const wchar_t *path, DWORD access, DWORD creation, DWORD flags)
{
    DWORD share = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    return must_open(CreateFileW(path, access, share, &INHERITED, creation, flags, NULL));
}

/* With a pipe, a grandchild that outlives the program would keep the reply waiting. */
static HANDLE temporary_file(void)
{
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    must(GetTempPathW(ARRAYSIZE(folder), folder) && GetTempFileNameW(folder, L"cw", 0, path));
    DWORD flags = FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE;
    return open_stream(path, GENERIC_READ | GENERIC_WRITE, CREATE_ALWAYS, flags);
}

typedef struct {
    wchar_t *name, *value;
} Variable;

static void WINAPI put_back(Variable *variable)
{
    SetEnvironmentVariableW(variable->name, variable->value);
}

/* command line, folder, (variable, value)... */
static PROCESS_INFORMATION start(HANDLE out, HANDLE err, DWORD flags)
{
    wchar_t *command = take_text(), *folder = take_text();
    while (more()) {
        Variable *found = allocate(sizeof *found);
        found->name = take_text();
        DWORD size = GetEnvironmentVariableW(found->name, NULL, 0);
        found->value = size ? allocate(size * sizeof(wchar_t)) : NULL;
        GetEnvironmentVariableW(found->name, found->value, size);
        hold(found, put_back);
        must(SetEnvironmentVariableW(found->name, take_text()));
    }

    /* Only these are handed down. With one of sshd's pipes, a daemon would hold the session. */
    HANDLE streams[] = {open_stream(L"NUL", GENERIC_READ, OPEN_EXISTING, 0), out, err};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = {
        .StartupInfo = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams[0], .hStdOutput = out, .hStdError = err},
        .lpAttributeList = allocate(size),
    };
    must(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size));
    must(UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                   streams, (out == err ? 2 : 3) * sizeof *streams, NULL, NULL));

    PROCESS_INFORMATION child;
    flags |= EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW;
    must(CreateProcessW(NULL, command, NULL, NULL, TRUE, flags, NULL, *folder ? folder : NULL,
                        &startup.StartupInfo, &child));
    must_open(child.hProcess);
    must_open(child.hThread);
    return child;
}

/* milliseconds, then as `start` -> timed out, status, stdout, stderr */
void run_program(void)
{
    DWORD deadline = take_number(), status;
    HANDLE streams[] = {temporary_file(), temporary_file()};
    HANDLE family = must_open(CreateJobObjectW(NULL, NULL));
    PROCESS_INFORMATION child = start(streams[0], streams[1], CREATE_SUSPENDED);
    if (!AssignProcessToJobObject(family, child.hProcess)) {
        DWORD error = GetLastError();
        TerminateProcess(child.hProcess, 1);
        fail(error);
    }
    ResumeThread(child.hThread);
    BOOL late = WaitForSingleObject(child.hProcess, deadline) != WAIT_OBJECT_0;
    if (late) {
        must(TerminateJobObject(family, 1));
        WaitForSingleObject(child.hProcess, 5000);
    }
    must(GetExitCodeProcess(child.hProcess, &status));
    give_number(late);
    give_number(status);
    for (int i = 0; i < 2; i++) {
        SetFilePointer(streams[i], 0, NULL, FILE_BEGIN);
        give_rest_of_file(streams[i]);
    }
}

/* output file, then as `start` -> pid, time of birth */
void spawn_program(void)
{
    HANDLE output = open_stream(take_text(), FILE_APPEND_DATA | SYNCHRONIZE, OPEN_ALWAYS, 0);
    /* OpenSSH ends a session's job object, and all that is in it, with the session. */
    DWORD flags = CREATE_BREAKAWAY_FROM_JOB | CREATE_NEW_PROCESS_GROUP;
    PROCESS_INFORMATION child = start(output, output, flags);
    give_number(child.dwProcessId);
    give_number(birth_of(child.hProcess));
}
