/* The snippet as a loaded library: its code, its destructors, and unloading it. */
#include "libc/libc.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

/* The loader lock keeps out other calls to the loader and, on Windows, threads that are ending. */
enum { LOADER_FOR_CALLS = GATE_OPEN, LOADER_FOR_THREAD_EXIT = 2 };

static void (**constructors)(void), (**finalisers)(void);
static word constructor_count, finaliser_count;
static struct exit_handler {
    struct exit_handler *earlier;
    void (*function)(void *);
    void *argument;
} *last_exit_handler, *last_thread_exit_handler[MAX_THREADS];
static bool is_pinned;

/* In a table that the loader has already made read-only. Returns what was there. */
word overwrite(word *slot, word value) {
    word old = *slot, page_size = getpagesize();
    mprotect((void *)((word)slot & -page_size), page_size, PROT_READ | PROT_WRITE);
    *slot = value;
    return old;
}

static int describe(struct dl_phdr_info *object, size_t size, void *base) {
    (void)size;
    if (object->dlpi_addr != (word)base)
        return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type == PT_LOAD)
            library.size = part->p_vaddr + part->p_memsz;
        if (part->p_type == PT_LOAD && part->p_flags & PF_W && !library.data)
            library.data = part->p_vaddr;
        if (part->p_type == PT_TLS)
            library.storage_size = part->p_memsz;
        if (part->p_type != PT_DYNAMIC)
            continue;
        for (ElfW(Dyn) *entry = (void *)((word)base + part->p_vaddr); entry->d_tag; entry++) {
            if (entry->d_tag == DT_INIT_ARRAY)
                constructors = (void *)((word)base + entry->d_un.d_ptr);
            if (entry->d_tag == DT_INIT_ARRAYSZ)
                constructor_count = overwrite(&entry->d_un.d_val, 0) / sizeof *constructors;
            if (entry->d_tag == DT_FINI_ARRAY)
                finalisers = (void *)((word)base + entry->d_un.d_ptr);
            if (entry->d_tag == DT_FINI_ARRAYSZ)
                finaliser_count = entry->d_un.d_val / sizeof *finalisers;
        }
    }
    library.storage_module = object->dlpi_tls_modid;
    library.base = (word)base;
    return 1;
}

static const char *library_path;

/* A library's start-up code calls this profiling hook, if it exists, ahead of every constructor. */
EXPORT void __gmon_start__(void) {
    struct link_map *map;
    if (library_path && !library.base &&
        dlinfo(dlopen(library_path, RTLD_NOW | RTLD_NOLOAD), RTLD_DI_LINKMAP, &map) == 0)
        dl_iterate_phdr(describe, (void *)map->l_addr);
}

EXPORT void __tsan_init(void) {}

/* Once, in the fork server. It holds the constructors back. Returns an error message, or null. */
EXPORT const char *kit_load(const char *path) {
    library_path = strdup(path);
    if (!dlopen(path, RTLD_NOW))
        return dlerror();
    return library.base ? NULL : "its constructors could not be held back for the scheduler";
}

/* In each execution, so that they run under the scheduler. */
EXPORT void kit_run_constructors(void) {
    for (word i = 0; i < constructor_count; i++)
        constructors[i]();
}

static void push_handler(struct exit_handler **last, void (*function)(void *), void *argument) {
    struct exit_handler *added = allocate(sizeof *added);
    *added = (struct exit_handler){*last, function, argument};
    *last = added;
    note_progress();
}

void at_thread_exit(void (*function)(void *), void *argument) {
    push_handler(&last_thread_exit_handler[self->id], function, argument);
}

void run_thread_exit_handlers(void) {
    for (struct exit_handler *next; (next = last_thread_exit_handler[self->id]);) {
        last_thread_exit_handler[self->id] = next->earlier;
        next->function(next->argument);
        finish_write();
    }
}

static int add_exit_handler(void (*function)(void *), void *argument) {
    pass_libc_lock(KEY_EXIT_LIST);
    point();
    touch_gate(gate_at(KEY_EXIT_HANDLERS), true);
    push_handler(&last_exit_handler, function, argument);
    return 0;
}

WRAP(int, atexit, (void (*handler)(void *)), add_exit_handler(handler, NULL))

/* The destructor of a C++ static. */
WRAP(int, __cxa_atexit, (void (*destroy)(void *), void *object), add_exit_handler(destroy, object))

/* The first finaliser is the C library's own. */
static bool has_destructors(void) {
    return last_exit_handler || finaliser_count > 1;
}

static bool are_handlers_due;

/* The C library's finaliser calls this, after those that have no priority. */
EXPORT void __wrap___cxa_finalize(void) {
    are_handlers_due = true;
}

/* Each runs once, the last registered first. Exit, and Windows, start with the handlers. */
void run_destructors(bool handlers_first) {
    for (word site = self->site;; self->site = site) {
        if (has_destructors())
            point();
        touch_gate(gate_at(KEY_EXIT_HANDLERS), has_destructors());
        struct exit_handler *handler = last_exit_handler;
        if (handler && (handlers_first || are_handlers_due || finaliser_count <= 1)) {
            last_exit_handler = handler->earlier;
            handler->function(handler->argument);
        } else if (finaliser_count) {
            finalisers[--finaliser_count]();
        } else {
            return;
        }
        finish_write();
    }
}

struct want thread_exit_want(void) {
    if (!(plan->features & FEATURE_UNLOAD))
        return (struct want){0};
    return (struct want){.gate = gate_at(KEY_LOADER),
                         .needs = LOADER_FOR_THREAD_EXIT,
                         .kind = WAIT_LOCK,
                         .target = KEY_LOADER};
}

/* Called without the GIL. */
EXPORT void kit_unload(bool as_windows) {
    need_feature(FEATURE_UNLOAD);
    take_lock(KEY_LOADER, NO_DEADLINE);
    if (!as_windows)
        gate_at(KEY_LOADER)->closed = LOADER_FOR_CALLS;
    if (!is_pinned && !library.is_unloaded) {
        run_destructors(as_windows);
        self->in_python = true;
        point();
        set_gate(gate_at(KEY_LIBRARY), GATE_ALL_BITS, NULL);
        library.is_unloaded = true;
        JOURNAL(EVENT_UNLOAD, KEY_LIBRARY, 0);
    }
    drop_lock(KEY_LOADER);
    note_progress();
    self->in_python = false; /* so that Python has to get the GIL back */
}

/* The loader lock is recursive. */
static void visit_loader(void) {
    if (gate_at(KEY_LOADER)->owner == self)
        return;
    take_lock(KEY_LOADER, NO_DEADLINE);
    drop_lock(KEY_LOADER);
}

EXPORT int __wrap_dladdr(const void *address, Dl_info *info) {
    ENTER();
    visit_loader();
    plain_access(info, sizeof *info, ACCESS_WRITE);
    return dladdr(address, info);
}

/* Only a library's opening of itself is modelled. Nothing closes the handle, so that pins it. */
EXPORT void *__wrap_dlopen(const char *path, int flags) {
    ENTER();
    if (!path || strcmp(path, library_path) != 0)
        give_up("opened another library, which the model does not cover");
    visit_loader();
    is_pinned = true;
    note_progress();
    return dlopen(path, flags);
}
