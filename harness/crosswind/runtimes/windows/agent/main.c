/* The framing of requests and replies, and the table of operations. */
#include "agent.h"

#include <shlobj.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Held {
    void *thing;
    void(WINAPI *release)(void *);
    struct Held *earlier;
} Held;

static HANDLE heap;
static Held *held;
static void *escape[5];
static DWORD outcome;

static Field *request;
static size_t fields, taken;
static BOOL replying;

static void send_bytes(const void *bytes, DWORD size)
{
    for (DWORD sent; size; size -= sent, bytes = (const char *)bytes + sent)
        if (!WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, min(size, 32768), &sent, NULL))
            ExitProcess(1);
}

static void begin_reply(void)
{
    if (!replying)
        send_bytes(MAGIC, sizeof MAGIC - 1);
    replying = TRUE;
}

void finish(DWORD error)
{
    DWORD trailer[] = {END, error};
    begin_reply();
    send_bytes(trailer, sizeof trailer);
}

void fail(DWORD error)
{
    wchar_t reason[512] = L"";
    DWORD from = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
    FormatMessageW(from, NULL, error, 0, reason, ARRAYSIZE(reason), NULL);
    give_text(reason);
    outcome = error ? error : ERROR_GEN_FAILURE;
    __builtin_longjmp(escape, 1);
}

void must(BOOL succeeded)
{
    if (!succeeded)
        fail(GetLastError());
}

void *hold(void *thing, void *release)
{
    DWORD error = GetLastError();
    must(thing && thing != INVALID_HANDLE_VALUE);
    Held *latest = allocate(sizeof *latest);
    *latest = (Held){thing, release, held};
    held = latest;
    SetLastError(error);
    return thing;
}

HANDLE must_open(HANDLE handle)
{
    return hold(handle, CloseHandle);
}

void *allocate(size_t size)
{
    void *memory = HeapAlloc(heap, HEAP_ZERO_MEMORY, size + sizeof(wchar_t));
    if (!memory)
        ExitProcess(1);
    return memory;
}

void give(const void *bytes, DWORD size)
{
    begin_reply();
    send_bytes(&size, sizeof size);
    send_bytes(bytes, size);
}

void give_text(const wchar_t *text)
{
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *bytes = allocate(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
    give(bytes, strlen(bytes));
}

void give_number(ULONGLONG number)
{
    char digits[24];
    give(digits, strlen(_ui64toa(number, digits, 10)));
}

void give_rest_of_file(HANDLE file)
{
    LARGE_INTEGER size, position, here = {0};
    must(GetFileSizeEx(file, &size) && SetFilePointerEx(file, here, &position, FILE_CURRENT));
    LONGLONG left = max(size.QuadPart - position.QuadPart, 0);
    if (left >= END)
        fail(ERROR_FILE_TOO_LARGE);
    char *bytes = allocate(left);
    DWORD got = 0;
    must(!left || ReadFile(file, bytes, left, &got, NULL));
    give(bytes, got);
}

static void receive(void *bytes, DWORD size)
{
    for (DWORD got; size; size -= got, bytes = (char *)bytes + got)
        if (!ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, min(size, 32768), &got, NULL) || !got)
            ExitProcess(0);
}

/* Nothing is done until all of the request is here, so a cut connection does nothing by half. */
static void receive_request(void)
{
    fields = taken = 0;
    for (DWORD size; receive(&size, sizeof size), size != END; fields++) {
        if (!(request = realloc(request, (fields + 1) * sizeof *request)))
            ExitProcess(1);
        request[fields] = (Field){allocate(size), size};
        receive(request[fields].bytes, size);
    }
}

BOOL more(void)
{
    return taken < fields;
}

Field take(void)
{
    if (!more())
        fail(ERROR_BAD_ARGUMENTS);
    return request[taken++];
}

wchar_t *take_text(void)
{
    Field field = take();
    wchar_t *text = allocate((field.size + 1) * sizeof *text);
    MultiByteToWideChar(CP_UTF8, 0, field.bytes, field.size, text, field.size);
    return text;
}

ULONGLONG take_number(void)
{
    return strtoull(take().bytes, NULL, 10);
}

void describe_machine(void)
{
    /* Unlike GetVersionEx, this tells the truth to a program without a manifest. */
    HMODULE ntdll = GetModuleHandleW(L"ntdll.dll");
    LONG(WINAPI * get_version)(OSVERSIONINFOW *) = (void *)GetProcAddress(ntdll, "RtlGetVersion");
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    get_version(&version);
    give_number(version.dwMajorVersion);
    give_number(version.dwMinorVersion);
    give_number(version.dwBuildNumber);
    give_number(GetOEMCP());
    give_number(IsUserAnAdmin() != 0);
    give_number(GetProcAddress(ntdll, "wine_get_version") != NULL);
    ULARGE_INTEGER now;
    GetSystemTimeAsFileTime((FILETIME *)&now);
    give_number(now.QuadPart / 10000 - 11644473600000);
}

static const struct {
    const char *name;
    void (*serve)(void);
} OPERATIONS[] = {
    {"describe", describe_machine},
    {"lease", hold_lease},
    {"read", read_file},
    {"write", write_files},
    {"list", list_folder},
    {"make-folder", make_folder},
    {"remove", remove_tree},
    {"shorten", shorten_path},
    {"run", run_program},
    {"spawn", spawn_program},
    {"processes", list_processes},
    {"signal", signal_process},
    {"sockets", list_sockets},
    {"dial", dial},
    {"resolve-name", resolve_name},
    {"resolve-address", resolve_address},
    {"interfaces", list_interfaces},
    {"addresses", list_addresses},
    {"routes", list_routes},
    {"create-service", create_service},
    {"set-service-environment", set_service_environment},
    {"query-service", query_service},
    {"start-service", start_service},
    {"stop-service", stop_service},
    {"delete-service", delete_service},
};

static void serve(void)
{
    const char *name = take().bytes;
    for (size_t i = 0; i < ARRAYSIZE(OPERATIONS); i++)
        if (strcmp(name, OPERATIONS[i].name) == 0)
            return OPERATIONS[i].serve();
    fail(ERROR_INVALID_FUNCTION);
}

int main(void)
{
    /* A missing DLL must be an exit status, not a dialog box that nobody can see. */
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    for (;;) {
        heap = HeapCreate(0, 0, 0);
        outcome = replying = 0;
        receive_request();
        if (!__builtin_setjmp(escape))
            serve();
        for (; held; held = held->earlier)
            held->release(held->thing);
        finish(outcome);
        HeapDestroy(heap);
    }
}
