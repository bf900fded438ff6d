/* Finds the pages that this process has written since it was forked, and puts them back.
 *
 * The first write to a page is a fault, after which the page is no longer shared with the fork
 * server. So the list of such pages needs looking for again only when the count of faults has
 * moved.
 */
#include "rewind/rewind.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum { PAGE = 4096, MAX_PAGES = 1 << 14, MAX_RANGES = 4096 };
enum { MAPS_BYTES = 1 << 19, ENTRIES_AT_ONCE = 1 << 13, MAX_SCANNED_PAGES = 1 << 20 };

/* The bits of /proc/self/pagemap. */
#define IS_UNSHARED ((word)1 << 56)
#define IS_FILE ((word)1 << 61)
#define IS_SWAPPED ((word)1 << 62)

struct ranges {
    word count;
    struct range {
        word start, end;
    } each[MAX_RANGES];
};

/* Shared with the fork server, which also keeps it from being put back. */
static struct tracker {
    long pagemap, maps, faults;
    struct ranges at_fork, now;
    word page_count, copied_count;
    struct page {
        char *address;
        const char *contents; /* to put back */
    } pages[MAX_PAGES];
    word saved_count;
    struct saving {
        struct page *page;
        const char *earlier;
    } savings[MAX_PAGES];
    word known[2 * MAX_PAGES]; /* a hash set of their addresses */
    word entries[ENTRIES_AT_ONCE];
    char text[MAPS_BYTES];
    char copies[MAX_PAGES][PAGE] __attribute__((aligned(PAGE)));
    char saved[MAX_PAGES][PAGE], zeros[PAGE];
} *tracker;

void reserve_page_copies(void *(*reserve_shared)(size_t bytes)) {
    tracker = reserve_shared(sizeof *tracker);
}

static word parse_hex(const char **text) {
    word number = 0;
    for (char digit; (digit = *(*text)++) != '-' && digit != ' ';)
        number = 16 * number + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
    return number;
}

static bool list_private_memory(struct ranges *ranges) {
    long length = 0, got;
    while ((got = own_system_call(SYS_pread64, tracker->maps, (long)tracker->text + length,
                                  MAPS_BYTES - length, length)) > 0)
        length += got;
    if (got < 0 || length == MAPS_BYTES)
        return false;
    ranges->count = 0;
    for (const char *line = tracker->text; line < tracker->text + length; line++) {
        word start = parse_hex(&line), end = parse_hex(&line);
        if (ranges->count == MAX_RANGES)
            return false;
        if (line[1] == 'w' && line[3] == 'p')
            ranges->each[ranges->count++] = (struct range){start, end};
        while (*line != '\n')
            line++;
    }
    return true;
}

static word *known_slot(word address) {
    word index = address / PAGE * 0x9e3779b97f4a7c15 >> 32;
    while (tracker->known[index %= 2 * MAX_PAGES] && tracker->known[index] != address)
        index++;
    return &tracker->known[index];
}

static bool add_page(word address) {
    word *slot = known_slot(address);
    if (*slot)
        return true;
    if (tracker->page_count == MAX_PAGES)
        return false;
    *slot = address;
    bool was_mapped = false;
    for (word i = 0; i < tracker->at_fork.count && tracker->at_fork.each[i].start <= address; i++)
        was_mapped = address < tracker->at_fork.each[i].end;
    const char *contents = was_mapped ? tracker->copies[tracker->page_count] : tracker->zeros;
    tracker->pages[tracker->page_count++] = (struct page){(char *)address, contents};
    return true;
}

static bool find_written_pages(const struct ranges *ranges) {
    word scanned = 0;
    for (const struct range *range = ranges->each; range < ranges->each + ranges->count; range++) {
        for (word page = range->start / PAGE, end = range->end / PAGE; page < end;) {
            word count = end - page < ENTRIES_AT_ONCE ? end - page : ENTRIES_AT_ONCE;
            long bytes = count * sizeof(word);
            if ((scanned += count) > MAX_SCANNED_PAGES ||
                own_system_call(SYS_pread64, tracker->pagemap, (long)tracker->entries, bytes,
                                page * sizeof(word)) != bytes)
                return false;
            for (word i = 0; i < count; i++, page++) {
                word entry = tracker->entries[i];
                if (entry & (IS_UNSHARED | IS_SWAPPED) && !(entry & IS_FILE) &&
                    !add_page(page * PAGE))
                    return false;
            }
        }
    }
    return true;
}

static long count_faults(void) {
    struct rusage usage;
    own_system_call(SYS_getrusage, RUSAGE_SELF, (long)&usage, 0, 0);
    return usage.ru_minflt + usage.ru_majflt;
}

/* The fork server does this too, for a child that has stopped itself. */
void copy_new_pages(void) {
    for (word i = tracker->copied_count; i < tracker->page_count; i++)
        if (tracker->pages[i].contents != tracker->zeros)
            memcpy(tracker->copies[i], tracker->pages[i].address, PAGE);
    tracker->copied_count = tracker->page_count;
}

static long open_file(const char *path) {
    return own_system_call(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0);
}

/* Some kernels only pretend to have these files, so one page is written as a trial. */
bool start_tracking_pages(void) {
    static volatile char trial[2 * PAGE];
    tracker->page_count = tracker->copied_count = tracker->saved_count = 0;
    memset(tracker->known, 0, sizeof tracker->known);
    tracker->pagemap = open_file("/proc/self/pagemap");
    tracker->maps = open_file("/proc/self/maps");
    long faults = count_faults();
    trial[PAGE] = 0;
    if (count_faults() == faults || !list_private_memory(&tracker->at_fork) ||
        !find_written_pages(&tracker->at_fork) || !*known_slot((word)&trial[PAGE] & -PAGE))
        return false;
    copy_new_pages(); /* the fork itself changed these, so the server's are not the same */
    tracker->faults = count_faults();
    return true;
}

static bool track_new_pages(void) {
    if (count_faults() == tracker->faults)
        return true;
    if (!list_private_memory(&tracker->now) || !find_written_pages(&tracker->now))
        return false;
    while (*(volatile word *)&tracker->copied_count < tracker->page_count)
        own_system_call(SYS_kill, own_system_call(SYS_getpid, 0, 0, 0, 0), SIGSTOP, 0, 0);
    return true;
}

/* For both of these, the caller is the only thread, and its stack is not in private memory. */
bool save_pages(void) {
    if (!track_new_pages())
        return false;
    for (struct page *page = tracker->pages; page < tracker->pages + tracker->page_count; page++) {
        if (memcmp(page->address, page->contents, PAGE) == 0)
            continue;
        if (tracker->saved_count == MAX_PAGES)
            return false;
        tracker->savings[tracker->saved_count] = (struct saving){page, page->contents};
        page->contents = memcpy(tracker->saved[tracker->saved_count++], page->address, PAGE);
    }
    return true;
}

bool restore_pages(void) {
    if (!track_new_pages())
        return false;
    struct tracker *kept = tracker;
    for (word i = 0; i < kept->page_count; i++)
        memcpy(kept->pages[i].address, kept->pages[i].contents, PAGE);
    tracker->faults = count_faults();
    return true;
}

word count_saved_pages(void) {
    return tracker->saved_count;
}

void drop_saved_pages(word kept) {
    while (tracker->saved_count > kept) {
        struct saving last = tracker->savings[--tracker->saved_count];
        last.page->contents = last.earlier;
    }
}
