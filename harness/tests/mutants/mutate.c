/* Preloaded into every process of a host, and changes one behaviour of one HTCondor program.
 *
 * The host's site configuration chooses the change, so that one installed build serves them all:
 *
 *     MUTATION = PROGRAM POINT SUBJECT CHANGE
 *
 * docs/mutants.md lists the points. The C++ names are those of HTCondor 23.9.6 on x86_64. Its
 * shadow has HTCondor's library linked in, so only calls to libc can be changed there.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static char point[64], subject[64], operation;
static double operand;

__attribute__((constructor)) static void read_mutation(void) {
    const char *name = program_invocation_short_name, *config = getenv("CONDOR_CONFIG");
    if (!config || strncmp(name, "condor_", 7)) return;
    char folder[512], path[600], line[256], program[64];
    snprintf(folder, sizeof folder, "%s", config);
    snprintf(path, sizeof path, "%s/config.d/50-site", dirname(folder));
    FILE *file = fopen(path, "r");
    if (!file) return;
    while (fgets(line, sizeof line, file)) {
        int found = sscanf(line, "MUTATION = %63s %63s %63s %c%lf", program, point, subject,
                           &operation, &operand);
        if (found > 0 && fnmatch(program, name + 7, 0)) point[0] = 0;
    }
    fclose(file);
}

static bool at(const char *here, const char *what) {
    return !strcmp(point, here) && !fnmatch(subject, what, FNM_CASEFOLD);
}

static bool at_number(const char *here, int number) {
    return !strcmp(point, here) && atoi(subject) == number;
}

static double changed(double value) {
    return operation == '*' ? value * operand : operation == '+' ? value + operand : operand;
}

/* Defines a function under SYMBOL, in whose body `real` is the function that it hides. */
#define REPLACE(TYPE, NAME, SYMBOL, PARAMETERS, ...)  \
    TYPE NAME PARAMETERS __asm__(SYMBOL);             \
    TYPE NAME PARAMETERS {                            \
        static TYPE(*real) PARAMETERS;                \
        if (!real) real = dlsym(RTLD_NEXT, SYMBOL);   \
        __VA_ARGS__                                   \
    }

/* A std::string starts with the pointer to its characters. */
typedef const char *const *String;
#define STRING "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

/* ---- What a program makes of a knob. condor_config_val still shows the value that was set. */

#define KNOB(TYPE, NAME, SYMBOL, PARAMETERS, ARGUMENTS)   \
    REPLACE(TYPE, NAME, SYMBOL, PARAMETERS, {             \
        TYPE value = real ARGUMENTS;                      \
        return at("knob", name) ? changed(value) : value; \
    })

KNOB(int, integer_knob, "_Z13param_integerPKciiib",
     (const char *name, int usual, int least, int most, bool table),
     (name, usual, least, most, table))
KNOB(double, real_knob, "_Z12param_doublePKcdddPN7classad7ClassAdES3_b",
     (const char *name, double usual, double least, double most, void *my, void *its, bool table),
     (name, usual, least, most, my, its, table))
KNOB(bool, boolean_knob, "_Z13param_booleanPKcbbPN7classad7ClassAdES3_b",
     (const char *name, bool usual, bool log, void *my, void *its, bool table),
     (name, usual, log, my, its, table))
KNOB(bool, old_boolean_knob, "_Z20param_boolean_cruftyPKcb", (const char *name, bool usual),
     (name, usual))

REPLACE(char *, text_knob, "_Z5paramPKc", (const char *name), {
    return at("unset", name) ? NULL : real(name);
})

REPLACE(int, port_range, "_Z14get_port_rangeiPiS_", (int outgoing, int *low, int *high), {
    int found = real(outgoing, low, high);
    if (found && at("ports", outgoing ? "out" : "in")) *high = changed(*high);
    return found;
})

/* ---- Whole numbers in ads */

#define WRITES(TYPE, NAME, CODE)                                                \
    REPLACE(bool, NAME, "_ZN7classad7ClassAd10InsertAttrE" STRING CODE,         \
            (void *ad, String name, TYPE value, int factor), {                  \
        if (at("writes", *name)) value = changed(value);                        \
        return real(ad, name, value, factor);                                   \
    })

WRITES(int, write_int, "iNS_5Value12NumberFactorE")
WRITES(long, write_long, "lNS_5Value12NumberFactorE")
WRITES(long long, write_long_long, "x")

#define READS(TYPE, NAME, CODE)                                                 \
    REPLACE(bool, NAME, "_ZNK7classad7ClassAd18EvaluateAttrNumberE" STRING CODE, \
            (void *ad, String name, TYPE *value), {                             \
        bool found = real(ad, name, value);                                     \
        if (found && at("reads", *name)) *value = changed(*value);              \
        return found;                                                           \
    })

READS(int, read_int, "Ri")
READS(long, read_long, "Rl")
READS(long long, read_long_long, "Rx")

/* ---- Signals, by number */

REPLACE(bool, send_signal, "_ZN10DaemonCore11Send_SignalEii", (void *self, int pid, int signal), {
    bool hit = at_number("signal", signal) && pid != getpid();
    return real(self, pid, hit ? changed(signal) : signal);
})

/* ---- Steps that report success without being taken */

typedef struct {
    struct sockaddr_storage storage;
} Address;

REPLACE(bool, name_has_address,
        "_Z18verify_name_has_ipNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
        "15condor_sockaddr", (String name, Address address), {
    return at("skips", "forward-lookup") || real(name, address);
})

REPLACE(int, remove_file, "unlink", (const char *path), {
    return at("keeps", path) ? 0 : real(path);
})

/* ---- File transfer */

REPLACE(int, send_file, "_ZN8ReliSock8put_fileEPlPKcllP15DCTransferQueue",
        (void *self, long *size, const char *path, long offset, long most, void *queue), {
    struct stat file;
    if (at("resizes", path) && !stat(path, &file) && file.st_size)
        if (truncate(path, changed(file.st_size))) abort();
    return real(self, size, path, offset, most, queue);
})

static void flip_bit(const char *path, off_t offset) {
    int file = open(path, O_RDWR);
    char byte;
    if (file < 0) return;
    if (pread(file, &byte, 1, offset) == 1) {
        byte ^= 1;
        if (pwrite(file, &byte, 1, offset) != 1) abort();
    }
    close(file);
}

REPLACE(int, receive_file, "_ZN8ReliSock8get_fileEPlPKcbblP15DCTransferQueue",
        (void *self, long *size, const char *path, bool flush, bool append, long most, void *queue), {
    int status = real(self, size, path, flush, append, most, queue);
    if (status >= 0 && at("garbles", path)) flip_bit(path, operand);
    return status;
})
