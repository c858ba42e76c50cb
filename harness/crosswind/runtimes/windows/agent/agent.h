/* Crosswind's hands on a Windows machine: for each request on stdin, a reply on stdout.
 *
 * A request is a list of fields, each a 32-bit length and that many bytes, closed by END. The
 * first names the operation. A reply is MAGIC, a list of fields, END and a Windows error code.
 * Text is UTF-8 and numbers are decimal. Memory and handles last until the reply is sent.
 */
#define _WIN32_WINNT 0x0A00
#include <winsock2.h>
#include <windows.h>

#define MAGIC "crosswind-reply-1\n"
#define END 0xFFFFFFFFu

typedef struct {
    char *bytes;
    DWORD size;
} Field;

/* Whether the request has another field. */
BOOL more(void);
Field take(void);
wchar_t *take_text(void);
ULONGLONG take_number(void);

void give(const void *bytes, DWORD size);
void give_text(const wchar_t *text);
void give_number(ULONGLONG number);
void give_rest_of_file(HANDLE file);
/* Closes the reply. An operation that returns without calling it has succeeded. */
void finish(DWORD error);

/* Ends the operation with this error. */
_Noreturn void fail(DWORD error);
void must(BOOL succeeded);
/* `release` is given the thing when the operation has ended, however it ends. */
void *hold(void *thing, void *release);
HANDLE must_open(HANDLE handle);
void *allocate(size_t size);

/* Windows reuses a pid at once, so a process is a pid and a time of birth. */
ULONGLONG birth_of(HANDLE process);

void describe_machine(void), hold_lease(void);
void read_file(void), write_files(void), list_folder(void), make_folder(void), remove_tree(void);
void shorten_path(void);
void run_program(void), spawn_program(void);
void list_processes(void), signal_process(void);
void list_sockets(void), dial(void), resolve_name(void), resolve_address(void);
void list_interfaces(void), list_addresses(void), list_routes(void);
void create_service(void), set_service_environment(void), query_service(void);
void start_service(void), stop_service(void), delete_service(void);
