/* The machine's lease: a named object, which goes when the process that holds it does. */
#include "agent.h"

#include <string.h>

#define ROOM 256

static DWORD WINAPI listen_for_beats(void *beat)
{
    char byte;
    DWORD got;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), &byte, 1, &got, NULL) && got)
        SetEvent(beat);
    ExitProcess(0);
}

/* holder, milliseconds -> who has it already, or nothing.
 * It is then held until stdin ends, or brings no byte for that long. */
void hold_lease(void)
{
    Field holder = take();
    DWORD patience = take_number();
    HANDLE lease = must_open(CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, ROOM,
                                                L"Global\\crosswind-lease"));
    BOOL taken = GetLastError() == ERROR_ALREADY_EXISTS;
    char *text = hold(MapViewOfFile(lease, FILE_MAP_WRITE, 0, 0, ROOM), UnmapViewOfFile);
    if (taken) {
        give(text, strnlen(text, ROOM));
        return;
    }
    memcpy(text, holder.bytes, min(holder.size, ROOM));
    HANDLE beat = must_open(CreateEventW(NULL, FALSE, FALSE, NULL));
    must_open(CreateThread(NULL, 0, listen_for_beats, beat, 0, NULL));
    finish(0);
    while (WaitForSingleObject(beat, patience) == WAIT_OBJECT_0) {}
    ExitProcess(0);
}
