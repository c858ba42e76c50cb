/* Preloaded into every program of a host. It does nothing in a program that has no table.
 *
 * FOLDER has a table for each program and library, under that file's name. To watch a function,
 * the probe puts a breakpoint on its first byte. The first call sets the function's byte in the
 * file "marks", which all processes share, and restores the code, so later calls cost nothing.
 * To knock a function out, it makes the function return zero at once.
 *
 * It calls only the oldest symbols of glibc, so that it loads on systems older than its compiler's.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define BREAKPOINT 0xCC
static const uint8_t RETURN_ZERO[] = {0x31, 0xC0, 0xC3}; /* xor eax, eax; ret */

/* As probe.py packs it. */
struct entry {
    uint64_t address;
    uint32_t function;
    uint8_t knocked_out, first_byte, unused[2];
};

static struct table {
    uint8_t *base;
    struct entry *entries, *end;
} tables[4];
static size_t table_count;
static uint8_t *marks;
static char program[PATH_MAX];

static const char *in_folder(const char *path) {
    static char name[PATH_MAX];
    snprintf(name, sizeof name, FOLDER "/%s", basename(path));
    return name;
}

static void *map(const char *path, int sharing, off_t *size) {
    int fd = open(in_folder(path), sharing == MAP_SHARED ? O_RDWR : O_RDONLY);
    if (fd < 0) return NULL;
    *size = lseek(fd, 0, SEEK_END);
    void *memory = mmap(NULL, *size, PROT_READ | PROT_WRITE, sharing, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

static void on_trap(int number, siginfo_t *info, void *context) {
    greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    uint8_t *code = (uint8_t *)*next - 1;
    for (struct table *table = tables; table < tables + table_count; table++)
        for (struct entry *entry = table->entries; entry < table->end; entry++)
            if (table->base + entry->address == code) {
                marks[entry->function] = 1;
                *code = entry->first_byte;
                *next = (greg_t)code;
                return;
            }
    /* Not ours, so it ends the process as it would have. */
    signal(number, SIG_DFL);
    raise(number);
}

static int patch(struct dl_phdr_info *object, size_t info_size, void *data) {
    off_t size;
    struct entry *entries = map(*object->dlpi_name ? object->dlpi_name : program, MAP_PRIVATE, &size);
    if (!entries || table_count == sizeof tables / sizeof *tables) return 0;
    struct table *table = &tables[table_count++];
    *table = (struct table){(uint8_t *)object->dlpi_addr, entries, entries + size / sizeof *entries};

    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            size_t slack = part->p_vaddr % getpagesize();
            mprotect(table->base + part->p_vaddr - slack, part->p_memsz + slack,
                     PROT_READ | PROT_WRITE | PROT_EXEC);
        }
    for (struct entry *entry = entries; entry < table->end; entry++) {
        uint8_t *code = table->base + entry->address;
        entry->first_byte = *code;
        if (entry->knocked_out)
            memcpy(code, RETURN_ZERO, sizeof RETURN_ZERO);
        else if (!marks[entry->function])
            *code = BREAKPOINT;
    }
    return 0;
}

/* A breakpoint kills a process that has blocked SIGTRAP, as HTCondor's signal handlers do. */
extern int __sigaction(int, const struct sigaction *, struct sigaction *);

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!marks || !action) return __sigaction(number, action, old);
    struct sigaction lenient = *action;
    sigdelset(&lenient.sa_mask, SIGTRAP);
    return __sigaction(number, number == SIGTRAP ? NULL : &lenient, old);
}

int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    sigset_t lenient;
    if (marks && set) {
        lenient = *set;
        sigdelset(&lenient, SIGTRAP);
        set = &lenient;
    }
    return syscall(SYS_rt_sigprocmask, how, set, old, _NSIG / 8);
}

__attribute__((constructor)) static void arm(void) {
    off_t size;
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return;
    if (access(in_folder(program), F_OK) || !(marks = map("marks", MAP_SHARED, &size))) return;
    __sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    dl_iterate_phdr(patch, NULL);
}
