/* What Windows has no dependable command for, chosen by the first argument. Batch files use it to
 * tell the time and to wait, and `crosswind doctor` as a program to try the driver on. */
#include <winsock2.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

static wchar_t **words;
static SERVICE_STATUS_HANDLE service;

static void say(FILE *stream, const wchar_t *text)
{
    static char bytes[100000];
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    fprintf(stream, "%s\n", bytes);
    fflush(stream);
}

static double now(void)
{
    ULARGE_INTEGER ticks;
    GetSystemTimeAsFileTime((FILETIME *)&ticks);
    return (ticks.QuadPart - 116444736000000000) / 1e7;
}

/* FILE STARTED STATE [SECONDS]: a job's heartbeat. Exits 1 once it has run for SECONDS.
 * Writing in place, which cmd.exe cannot, means that a reader never meets an empty file. */
static int beat(void)
{
    char line[100];
    DWORD size = snprintf(line, sizeof line, "%ls %.6f %ls\n", words[1], now(), words[2]);
    HANDLE file = CreateFileW(words[0], GENERIC_WRITE, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
    WriteFile(file, line, size, &size, NULL);
    return words[3] && _wtof(words[3]) >= 0 && now() >= _wtof(words[1]) + _wtof(words[3]);
}

/* FILE WORD...: appends a line. With cmd.exe's `>>`, one of two writers would be turned away. */
static int note(void)
{
    static char line[40000];
    for (wchar_t **word = words + 1; *word; word++)
        snprintf(line + strlen(line), 1000, word[1] ? "%ls " : "%ls", *word);
    DWORD size = strlen(strcat(line, "\n"));
    HANDLE file = CreateFileW(words[0], FILE_APPEND_DATA, SHARE_ALL, NULL, OPEN_ALWAYS, 0, NULL);
    return !WriteFile(file, line, size, &size, NULL);
}

static int accept_all(int port)
{
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    SOCKET door = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(door, (void *)&any, sizeof any) || listen(door, 5))
        return 1;
    for (;;)
        closesocket(accept(door, NULL, NULL));
}

static void report(DWORD state)
{
    SERVICE_STATUS status = {SERVICE_WIN32_OWN_PROCESS, state, SERVICE_ACCEPT_STOP};
    SetServiceStatus(service, &status);
}

static void WINAPI on_control(DWORD control)
{
    if (control == SERVICE_CONTROL_STOP)
        report(words[0] && wcscmp(words[0], L"hang") == 0 ? SERVICE_STOP_PENDING : SERVICE_STOPPED);
}

static void WINAPI serve(DWORD count, wchar_t **arguments)
{
    service = RegisterServiceCtrlHandlerW(arguments[0], on_control);
    report(SERVICE_RUNNING);
}

int wmain(int argc, wchar_t **argv)
{
    static wchar_t text[32768];
    words = argv + 2;
#define IS(mode, needed) (argc >= 2 + needed && wcscmp(argv[1], L##mode) == 0)
    if (IS("now", 0)) {
        printf("%.6f\n", now());
    } else if (IS("identify", 0)) {
        /* A job's environment need not have USERNAME or PROCESSOR_ARCHITECTURE. */
        SYSTEM_INFO system;
        GetNativeSystemInfo(&system);
        GetUserNameW(text, &(DWORD){ARRAYSIZE(text)});
        BOOL amd64 = system.wProcessorArchitecture == PROCESSOR_ARCHITECTURE_AMD64;
        printf("machine=%s\nuser=%ls\n", amd64 ? "AMD64" : "other", text);
    } else if (IS("sleep", 1)) {
        Sleep(_wtof(words[0]) * 1000);
    } else if (IS("beat", 3)) {
        return beat();
    } else if (IS("note", 1)) {
        return note();
    } else if (IS("echo", 0)) {
        while (*words)
            say(stdout, *words++);
    } else if (IS("complain", 1)) {
        say(stdout, L"out");
        say(stderr, L"err");
        return wcstoul(words[0], NULL, 0);
    } else if (IS("getenv", 1)) {
        GetEnvironmentVariableW(words[0], text, ARRAYSIZE(text));
        say(stdout, text);
    } else if (IS("pwd", 0)) {
        GetCurrentDirectoryW(ARRAYSIZE(text), text);
        say(stdout, text);
    } else if (IS("spin", 0)) {
        for (;;) {}
    } else if (IS("listen", 1)) {
        return accept_all(_wtoi(words[0]));
    } else if (IS("service", 0)) {
        return !StartServiceCtrlDispatcherW((SERVICE_TABLE_ENTRYW[]){{L"", serve}, {NULL, NULL}});
    } else {
        say(stderr, L"probe: unknown use");
        return 2;
    }
    return 0;
}
