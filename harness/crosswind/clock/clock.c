/* Preloaded into every program of a host that runs on pool time. docs/pool-time.md explains it.

   It adds the time that Crosswind has skipped to each clock. A program that waits says when it is
   due, and listens for a bell that rings after each skip. No header is included, so that one
   compiler builds it for both i686 and x86_64, with no 32-bit C library on the machine. */

typedef long long wide;
struct spec { long seconds, fraction; };
struct spec64 { wide seconds, fraction; };
struct watch { int fd; short wanted, ready; };
struct mask { unsigned long long signals; };

extern long syscall(long number, ...);
extern int *__errno_location(void);
#define errno (*__errno_location())

#ifdef __x86_64__
enum { OPEN = 2, CLOSE = 3, MMAP = 9, MASK = 14, SETOPT = 54, GETOPT = 55, TIME = 228, POLL = 271 };
#else
enum { OPEN = 5, CLOSE = 6, MMAP = 192, MASK = 175, SETOPT = 366, GETOPT = 365, TIME = 403, POLL = 309 };
#endif
enum { WALL = 0, STEADY = 1, WALL_COARSE = 5, EBADF = 9, EINVAL = 22 };
enum { IN = 1, URGENT = 2, OUT = 4, ERROR = 8, HUNG_UP = 16, INVALID = 32 };
#define NEVER 1e15

/* Shared with Crosswind: `_Page` in dial.py. Times are seconds, and `due` is on the steady clock. */
static volatile struct page {
    double skipped, skew, due;
    unsigned waits, dropping;
} unshared, *page = &unshared;

__attribute__((constructor)) static void attach(void) {
    int kept = errno;
    long fd = syscall(OPEN, FOLDER "/page", 2 /* O_RDWR */);
    if (fd >= 0) {
        long mapped = syscall(MMAP, 0L, sizeof *page, 3L /* read, write */, 1L /* shared */, fd, 0L);
        if (mapped != -1) page = (struct page *)mapped;
        syscall(CLOSE, fd);
    }
    errno = kept;
}

/* ---- Reading the clock */

static int read_clock(int clock, struct spec64 *now) {
    if (syscall(TIME, clock, now)) return -1;
    int counts_cpu = clock < 0 || clock == 2 || clock == 3;
    double ahead = counts_cpu ? 0 : page->skipped;
    if (clock == WALL || clock == WALL_COARSE) ahead += page->skew;
    now->seconds += (wide)ahead;
    now->fraction += (long)((ahead - (wide)ahead) * 1e9);
    if (now->fraction < 0) now->seconds--, now->fraction += 1000000000;
    if (now->fraction > 999999999) now->seconds++, now->fraction -= 1000000000;
    return 0;
}

static double now_on(int clock) {
    struct spec64 now = {0, 0};
    read_clock(clock, &now);
    return now.seconds + now.fraction / 1e9;
}

/* ---- The kernel's timers

   The kernel probes a silent peer, and gives it up, in real time. So whenever such a step is due in
   pool time, the kernel is made to take it, and the clock does not skip until it has. */

enum { TCP = 6, KEEP_IDLE = 4, KEEP_INTERVAL = 5, INFO = 11, USER_TIMEOUT = 18 };
enum { ESTABLISHED = 1, TRACKED = 1024, GIVING_UP = 1000 };
/* How long Linux retransmits, with its default of 15 tries. */
#define RETRANSMITS_FOR 924.6

/* The parts of `struct tcp_info` that are needed. */
struct connection { unsigned char state, other[2], probes, rest[20]; unsigned unacked, more[28], segments_in; };
static struct silence { double since; unsigned segments_in; int keep_idle, limit, steps, sending; } silences[TRACKED];

static int option(int fd, int level, int name) {
    int value = 0, size = sizeof value;
    syscall(GETOPT, fd, level, name, &value, &size);
    return value;
}

static void set_option(int fd, int name, int value) { syscall(SETOPT, fd, TCP, name, &value, sizeof value); }

/* When the kernel's next step on the connection is due. One that is overdue is set off. */
static double age(int fd, const struct connection *seen, double last_look, double now) {
    struct silence *silence = &silences[fd];
    if (seen->segments_in != silence->segments_in) {
        if (silence->steps && option(fd, TCP, KEEP_IDLE) == 1) set_option(fd, KEEP_IDLE, silence->keep_idle);
        if (silence->steps) set_option(fd, USER_TIMEOUT, silence->limit);
        *silence = (struct silence){.since = last_look, .segments_in = seen->segments_in};
    }
    if (!silence->steps) silence->keep_idle = option(fd, TCP, KEEP_IDLE), silence->limit = option(fd, TCP, USER_TIMEOUT);
    if (seen->unacked && !silence->sending) silence->since = last_look;
    silence->sending = seen->unacked;
    /* A program's own limit takes the place of the counts of retransmissions and of probes. */
    double limit = silence->limit / 1e3;
    double due = silence->since;
    if (seen->unacked) due += limit ? limit : RETRANSMITS_FOR;
    else if (!option(fd, 1 /* SOL_SOCKET */, 9 /* SO_KEEPALIVE */)) return NEVER;
    else due += silence->keep_idle + seen->probes * option(fd, TCP, KEEP_INTERVAL);
    if (!page->dropping && !seen->probes) {
        /* A probe would have been answered. */
        if (due < now) silence->since = now;
        return NEVER;
    }
    int step = seen->unacked ? GIVING_UP : seen->probes + 1;
    if (due <= now && silence->steps != step) {
        /* A limit of 1 has long passed, so the kernel probes at once, or gives up at its next try. */
        if (seen->unacked || (limit && seen->probes && due >= silence->since + limit)) set_option(fd, USER_TIMEOUT, 1);
        if (!seen->unacked) set_option(fd, KEEP_IDLE, 1);
        silence->steps = step;
    }
    return due;
}

static double age_connections(double now) {
    static double last_look;
    double due = NEVER;
    for (int fd = 0, closed = 0; fd < TRACKED && closed < 8; fd++) {
        struct connection seen = {0};
        int size = sizeof seen, failed = syscall(GETOPT, fd, TCP, INFO, &seen, &size);
        closed = failed && errno == EBADF ? closed + 1 : 0;
        if (failed || seen.state != ESTABLISHED) {
            silences[fd].segments_in = silences[fd].steps = 0;
            continue;
        }
        double own = age(fd, &seen, last_look ? last_look : now, now);
        if (own < due) due = own;
    }
    last_look = now;
    return due;
}

/* ---- Waiting */

static void announce(double due) {
    double known = page->due;
    while (due < known && !__atomic_compare_exchange(&page->due, &known, &due, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {}
    __atomic_add_fetch(&page->waits, 1, __ATOMIC_SEQ_CST);
}

/* As ppoll does. `watches` has room for one more, and `seconds` becomes what is left of it. */
static int wait_on(struct watch *watches, long count, double *seconds, const struct mask *allowed) {
    if (*seconds <= 0) return syscall(POLL, watches, count, &(struct spec){0, 0}, allowed, sizeof *allowed);
    /* A signal that came between two rounds would not end the wait. */
    struct mask all = {~0ULL}, before;
    syscall(MASK, 0 /* block */, &all, &before, sizeof all);
    double end = now_on(STEADY) + *seconds;
    int found = 0, error = errno;
    while (!found && *seconds > 0) {
        /* The bell is a named pipe, which Crosswind opens and closes. */
        int bell = syscall(OPEN, FOLDER "/bell", 02004000 /* O_CLOEXEC | O_NONBLOCK */);
        double now = now_on(STEADY), kernel = age_connections(now);
        announce(kernel < end ? kernel : end);
        double longest = bell < 0 ? 0.01 : 3600, real = end - now < longest ? end - now : longest;
        struct spec limit = {real, real < 0 ? 0 : (real - (long)real) * 1e9};
        watches[count] = (struct watch){bell, IN, 0};
        found = syscall(POLL, watches, count + (bell >= 0), &limit, allowed ? allowed : &before, sizeof all);
        if (found < 0) error = errno;
        if (found > 0 && watches[count].ready) found--;
        if (bell >= 0) syscall(CLOSE, bell);
        *seconds = end - now_on(STEADY);
    }
    if (*seconds < 0) *seconds = 0;
    syscall(MASK, 2 /* set */, &before, 0L, sizeof all);
    errno = error;
    return found;
}

static int poll_for(struct watch *given, unsigned long count, double seconds, const struct mask *allowed) {
    struct watch watches[count + 1];
    for (unsigned long each = 0; each < count; each++) watches[each] = given[each];
    int found = wait_on(watches, count, &seconds, allowed);
    for (unsigned long each = 0; each < count; each++) given[each].ready = watches[each].ready;
    return found;
}

static int select_for(int limit, unsigned char *sets[3], double *seconds, const struct mask *allowed) {
    static const short asks[] = {IN, OUT, URGENT}, answers[] = {IN | HUNG_UP | ERROR, OUT | ERROR, URGENT};
    if (limit < 0) return errno = EINVAL, -1;
    struct watch watches[limit + 1];
    int count = 0, found = 0;
    for (int fd = 0; fd < limit; fd++) {
        short wanted = 0;
        for (int set = 0; set < 3; set++)
            if (sets[set] && sets[set][fd / 8] >> fd % 8 & 1) wanted |= asks[set];
        if (wanted) watches[count++] = (struct watch){fd, wanted, 0};
    }
    if (wait_on(watches, count, seconds, allowed) < 0) return -1;
    for (struct watch *each = watches; each < watches + count; each++)
        if (each->ready & INVALID) return errno = EBADF, -1;
    for (struct watch *each = watches; each < watches + count; each++)
        for (int set = 0; set < 3; set++) {
            if (!(each->wanted & asks[set])) continue;
            if (each->ready & answers[set]) found++;
            else sets[set][each->fd / 8] &= ~(1 << each->fd % 8);
        }
    return found;
}

static int rest(double *seconds) { return wait_on((struct watch[1]){{0}}, 0, seconds, 0); }

/* ---- What programs call. On i686 most functions come twice, for times of 32 and of 64 bits. */

#define SECONDS(given, unit) ((given) ? (given)->seconds + (long)(given)->fraction / (unit) : NEVER)
#define STORE(into, time, unit) ((into)->seconds = (time), (into)->fraction = ((time) - (wide)(time)) * (unit))
#define SETS unsigned char *in, unsigned char *out, unsigned char *urgent
#define DEFINE(Spec, Seconds, time, gettimeofday, clock_gettime, ppoll, select, pselect, nanosleep, clock_nanosleep) \
    int clock_gettime(int clock, Spec *into) {                                                    \
        struct spec64 now;                                                                        \
        if (read_clock(clock, &now)) return -1;                                                   \
        return *into = (Spec){now.seconds, now.fraction}, 0;                                      \
    }                                                                                             \
    int gettimeofday(Spec *into, int *zone) {                                                     \
        if (zone) zone[0] = zone[1] = 0;                                                          \
        if (into) clock_gettime(WALL, into), into->fraction = (long)into->fraction / 1000;        \
        return 0;                                                                                 \
    }                                                                                             \
    Seconds time(Seconds *into) {                                                                 \
        Spec now;                                                                                 \
        clock_gettime(WALL, &now);                                                                \
        return into ? *into = now.seconds : now.seconds;                                          \
    }                                                                                             \
    int ppoll(struct watch *given, unsigned long count, Spec *limit, struct mask *allowed) {      \
        return poll_for(given, count, SECONDS(limit, 1e9), allowed);                              \
    }                                                                                             \
    int select(int count, SETS, Spec *limit) {                                                    \
        double left = SECONDS(limit, 1e6);                                                        \
        int found = select_for(count, (unsigned char *[]){in, out, urgent}, &left, 0);            \
        if (limit) STORE(limit, left, 1e6);                                                       \
        return found;                                                                             \
    }                                                                                             \
    int pselect(int count, SETS, Spec *limit, struct mask *allowed) {                             \
        double left = SECONDS(limit, 1e9);                                                        \
        return select_for(count, (unsigned char *[]){in, out, urgent}, &left, allowed);           \
    }                                                                                             \
    int clock_nanosleep(int clock, int absolute, Spec *limit, Spec *unspent) {                    \
        double left = SECONDS(limit, 1e9) - (absolute ? now_on(clock) : 0);                       \
        if (!rest(&left)) return 0;                                                               \
        if (unspent && !absolute) STORE(unspent, left, 1e9);                                      \
        return errno;                                                                             \
    }                                                                                             \
    int nanosleep(Spec *limit, Spec *unspent) { return clock_nanosleep(STEADY, 0, limit, unspent) ? -1 : 0; }

DEFINE(struct spec, long, time, gettimeofday, clock_gettime, ppoll, select, pselect, nanosleep, clock_nanosleep)
#ifndef __x86_64__
DEFINE(struct spec64, wide, __time64, __gettimeofday64, __clock_gettime64, __ppoll64, __select64, __pselect64,
       __nanosleep64, __clock_nanosleep_time64)
#endif

int poll(struct watch *given, unsigned long count, int milliseconds) {
    return poll_for(given, count, milliseconds < 0 ? NEVER : milliseconds / 1e3, 0);
}

int __poll_chk(struct watch *given, unsigned long count, int milliseconds) { return poll(given, count, milliseconds); }

int usleep(unsigned microseconds) { return rest(&(double){microseconds / 1e6}); }

unsigned sleep(unsigned seconds) {
    double left = seconds;
    rest(&left);
    return left + 0.5;
}
