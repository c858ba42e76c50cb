/* Files. Paths come with the \\?\ prefix, which lifts the limit of 260 characters. */
#include "agent.h"

#include <aclapi.h>
#include <sddl.h>
#include <wchar.h>

/* A daemon may append to its log, or rotate it, while it is being read. */
#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)

/* From SDDL text. Empty text leaves permissions to be inherited. */
static SECURITY_ATTRIBUTES take_permissions(void)
{
    SECURITY_ATTRIBUTES attributes = {.nLength = sizeof attributes};
    wchar_t *text = take_text();
    if (*text) {
        must(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            text, SDDL_REVISION_1, &attributes.lpSecurityDescriptor, NULL));
        hold(attributes.lpSecurityDescriptor, LocalFree);
    }
    return attributes;
}

/* What exists already keeps its permissions when it is created again. */
static void impose(wchar_t *path, SECURITY_ATTRIBUTES permissions)
{
    BOOL present, defaulted;
    ACL *list;
    if (!permissions.lpSecurityDescriptor)
        return;
    must(GetSecurityDescriptorDacl(permissions.lpSecurityDescriptor, &present, &list, &defaulted));
    DWORD what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    DWORD error = SetNamedSecurityInfoW(path, SE_FILE_OBJECT, what, NULL, NULL, list, NULL);
    if (error)
        fail(error);
}

static wchar_t *join(const wchar_t *folder, const wchar_t *name)
{
    wchar_t *path = allocate((wcslen(folder) + wcslen(name) + 2) * sizeof *path);
    wcscpy(path, folder);
    return wcscat(folder[wcslen(folder) - 1] == L'\\' ? path : wcscat(path, L"\\"), name);
}

static void WINAPI close_search(HANDLE *search)
{
    if (*search != INVALID_HANDLE_VALUE)
        FindClose(*search);
    *search = INVALID_HANDLE_VALUE;
}

static void for_each_entry(const wchar_t *folder, void (*visit)(const wchar_t *, const wchar_t *))
{
    WIN32_FIND_DATAW entry;
    /* A folder cannot be removed while it is being searched, so the search may be closed early. */
    HANDLE *search = hold(allocate(sizeof *search), close_search);
    *search = FindFirstFileW(join(folder, L"*"), &entry);
    must(*search != INVALID_HANDLE_VALUE);
    do {
        if (wcscmp(entry.cFileName, L".") && wcscmp(entry.cFileName, L".."))
            visit(folder, entry.cFileName);
    } while (FindNextFileW(*search, &entry));
    must(GetLastError() == ERROR_NO_MORE_FILES);
    close_search(search);
}

/* path, offset -> content */
void read_file(void)
{
    wchar_t *path = take_text();
    LARGE_INTEGER offset = {.QuadPart = take_number()};
    HANDLE file = must_open(CreateFileW(path, GENERIC_READ, SHARE_ALL, NULL, OPEN_EXISTING, 0, 0));
    must(SetFilePointerEx(file, offset, NULL, FILE_BEGIN));
    give_rest_of_file(file);
}

/* permissions, (path, content)... */
void write_files(void)
{
    SECURITY_ATTRIBUTES permissions = take_permissions();
    while (more()) {
        wchar_t *path = take_text();
        Field content = take();
        DWORD written;
        HANDLE file = must_open(
            CreateFileW(path, GENERIC_WRITE, SHARE_ALL, &permissions, CREATE_ALWAYS, 0, NULL));
        if (GetLastError() == ERROR_ALREADY_EXISTS)
            impose(path, permissions);
        must(WriteFile(file, content.bytes, content.size, &written, NULL));
    }
}

static void give_name(const wchar_t *folder, const wchar_t *name)
{
    give_text(name);
}

/* path -> name... */
void list_folder(void)
{
    for_each_entry(take_text(), give_name);
}

/* (permissions, path)..., parents first */
void make_folder(void)
{
    while (more()) {
        SECURITY_ATTRIBUTES permissions = take_permissions();
        wchar_t *path = take_text();
        if (CreateDirectoryW(path, &permissions))
            continue;
        DWORD error = GetLastError(), kind = GetFileAttributesW(path);
        if (kind == INVALID_FILE_ATTRIBUTES || !(kind & FILE_ATTRIBUTE_DIRECTORY))
            fail(error);
        impose(path, permissions);
    }
}

static void remove_path(const wchar_t *path);

static void remove_entry(const wchar_t *folder, const wchar_t *name)
{
    remove_path(join(folder, name));
}

static void remove_path(const wchar_t *path)
{
    DWORD kind = GetFileAttributesW(path);
    if (kind == INVALID_FILE_ATTRIBUTES) {
        must(GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND);
        return;
    }
    if (kind & FILE_ATTRIBUTE_READONLY)
        SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    /* A junction is removed, never followed: it may lead out of Crosswind's folder. */
    if (kind & FILE_ATTRIBUTE_DIRECTORY && !(kind & FILE_ATTRIBUTE_REPARSE_POINT))
        for_each_entry(path, remove_entry);
    must(kind & FILE_ATTRIBUTE_DIRECTORY ? RemoveDirectoryW(path) : DeleteFileW(path));
}

/* path */
void remove_tree(void)
{
    remove_path(take_text());
}

/* path -> its 8.3 form, or itself on a volume that keeps none */
void shorten_path(void)
{
    static wchar_t path[32768];
    must(GetShortPathNameW(take_text(), path, ARRAYSIZE(path)));
    give_text(path);
}
