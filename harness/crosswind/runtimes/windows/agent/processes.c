/* Listing, ending, freezing and thawing processes. */
#include "agent.h"

#include <string.h>
#include <winternl.h>

NTSTATUS NTAPI NtSuspendProcess(HANDLE);
NTSTATUS NTAPI NtResumeProcess(HANDLE);
#define THREAD_SUSPEND_COUNT ((THREADINFOCLASS)35)
#define TOO_SMALL ((NTSTATUS)0xC0000004)

ULONGLONG birth_of(HANDLE process)
{
    FILETIME born = {0}, unused;
    GetProcessTimes(process, &born, &unused, &unused, &unused);
    return (ULONGLONG)born.dwHighDateTime << 32 | born.dwLowDateTime;
}

/* Without this, jobs, which run under accounts of their own, could not be opened. */
static void reach_other_accounts(void)
{
    HANDLE token;
    TOKEN_PRIVILEGES debug = {1, {{.Attributes = SE_PRIVILEGE_ENABLED}}};
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &token) &&
        LookupPrivilegeValueW(NULL, L"SeDebugPrivilege", &debug.Privileges[0].Luid))
        AdjustTokenPrivileges(must_open(token), FALSE, &debug, 0, NULL, NULL);
}

static const wchar_t *command_line(HANDLE process)
{
    PROCESS_BASIC_INFORMATION basic;
    PEB block;
    RTL_USER_PROCESS_PARAMETERS parameters;
    if (NtQueryInformationProcess(process, ProcessBasicInformation, &basic, sizeof basic, NULL) ||
        !ReadProcessMemory(process, basic.PebBaseAddress, &block, sizeof block, NULL) ||
        !ReadProcessMemory(process, block.ProcessParameters, &parameters, sizeof parameters, NULL))
        return L"";
    UNICODE_STRING theirs = parameters.CommandLine;
    wchar_t *text = allocate(theirs.Length);
    return ReadProcessMemory(process, theirs.Buffer, text, theirs.Length, NULL) ? text : L"";
}

typedef SYSTEM_PROCESS_INFORMATION Entry;
_Static_assert(sizeof(Entry) == 256, "threads follow at this offset on x64");

static Entry *first_entry(void)
{
    for (ULONG size = 1 << 18;; size *= 2) {
        Entry *all = allocate(size);
        NTSTATUS status = NtQuerySystemInformation(SystemProcessInformation, all, size, NULL);
        if (!status)
            return all;
        if (status != TOO_SMALL)
            fail(RtlNtStatusToDosError(status));
    }
}

static Entry *next_entry(Entry *entry)
{
    return entry->NextEntryOffset ? (Entry *)((char *)entry + entry->NextEntryOffset) : NULL;
}

/* Judged by its first thread: Windows may add a running one to a frozen process. */
static BOOL is_frozen(const Entry *entry)
{
    ULONG count = 0;
    const SYSTEM_THREADS *first = (const void *)(entry + 1);
    DWORD id = entry->NumberOfThreads ? HandleToULong(first->ClientId.UniqueThread) : 0;
    HANDLE thread = OpenThread(THREAD_QUERY_INFORMATION, FALSE, id);
    if (thread && must_open(thread))
        NtQueryInformationThread(thread, THREAD_SUSPEND_COUNT, &count, sizeof count, NULL);
    return count > 0;
}

static BOOL has_ended(HANDLE process)
{
    return WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
}

/* -> (pid, parent, time of birth, CPU time, frozen, program, command line)... */
void list_processes(void)
{
    static wchar_t program[32768];
    reach_other_accounts();
    for (Entry *entry = first_entry(); entry; entry = next_entry(entry)) {
        DWORD pid = HandleToULong(entry->UniqueProcessId), size = ARRAYSIZE(program);
        HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE,
                                     FALSE, pid);
        if (!process || has_ended(must_open(process)) ||
            !QueryFullProcessImageNameW(process, 0, program, &size))
            continue;
        GetLongPathNameW(program, program, ARRAYSIZE(program));
        give_number(pid);
        give_number(HandleToULong(entry->InheritedFromUniqueProcessId));
        give_number(birth_of(process));
        give_number(entry->UserTime.QuadPart + entry->KernelTime.QuadPart);
        give_number(is_frozen(entry));
        give_text(program);
        give_text(command_line(process));
    }
}

/* KILL, STOP or CONT, pid, time of birth. A process that is gone is ERROR_NOT_FOUND. */
void signal_process(void)
{
    const char *signal = take().bytes;
    DWORD pid = take_number();
    ULONGLONG born = take_number();
    reach_other_accounts();
    DWORD access = PROCESS_TERMINATE | PROCESS_SUSPEND_RESUME | PROCESS_QUERY_INFORMATION;
    HANDLE process = OpenProcess(access | SYNCHRONIZE, FALSE, pid);
    must(process || GetLastError() == ERROR_INVALID_PARAMETER);
    if (!process || has_ended(must_open(process)) || birth_of(process) != born)
        fail(ERROR_NOT_FOUND);

    if (strcmp(signal, "KILL") == 0) {
        /* This is refused when the process is on its way out already. */
        DWORD error = TerminateProcess(process, 1) ? ERROR_TIMEOUT : GetLastError();
        if (WaitForSingleObject(process, 10000) != WAIT_OBJECT_0)
            fail(error);
        return;
    }
    /* Windows counts suspensions; one CONT must undo any number of STOPs. */
    BOOL freeze = strcmp(signal, "STOP") == 0;
    for (Entry *entry = first_entry(); freeze && entry; entry = next_entry(entry))
        if (HandleToULong(entry->UniqueProcessId) == pid && is_frozen(entry))
            return;
    NTSTATUS status = freeze ? NtSuspendProcess(process) : NtResumeProcess(process);
    if (status)
        fail(RtlNtStatusToDosError(status));
}
