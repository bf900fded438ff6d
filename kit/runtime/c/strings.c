/* The C library's memory and string functions, which the compiler's hooks do not see into.
 * Each call is one access. */
#include "runtime.h"

static void reads(const void *address, size_t size, bool is_touch) {
    observe((word)address, size, ACCESS_READ, is_touch);
}

static void writes(void *address, size_t size, bool is_touch) {
    observe((word)address, size, ACCESS_WRITE, is_touch);
}

size_t read_string(const char *text, size_t limit, bool is_touch) {
    size_t length = strnlen(text, limit);
    reads(text, length < limit ? length + 1 : limit, is_touch);
    return length;
}

static void *copy(void *to, const void *from, size_t size) {
    bool is_touch = begin_access();
    reads(from, size, is_touch);
    writes(to, size, is_touch);
    return memmove(to, from, size);
}

#define COPY(name)                                                                                 \
    EXPORT void *name(void *to, const void *from, size_t size) {                                   \
        ENTER();                                                                                   \
        return copy(to, from, size);                                                               \
    }
#define FILL(name)                                                                                 \
    EXPORT void *name(void *to, int byte, size_t size) {                                           \
        ENTER();                                                                                   \
        plain_access(to, size, ACCESS_WRITE);                                                      \
        return memset(to, byte, size);                                                             \
    }

COPY(__wrap_memcpy)
COPY(__wrap_memmove)
COPY(__tsan_memcpy)
COPY(__tsan_memmove)
FILL(__wrap_memset)
FILL(__tsan_memset)

EXPORT int __wrap_memcmp(const void *left, const void *right, size_t size) {
    ENTER();
    bool is_touch = begin_access();
    reads(left, size, is_touch);
    reads(right, size, is_touch);
    return memcmp(left, right, size);
}

EXPORT size_t __wrap_strlen(const char *text) {
    ENTER();
    return read_string(text, NO_LIMIT, begin_access());
}

static int compare(const char *left, const char *right, size_t limit) {
    bool is_touch = begin_access();
    read_string(left, limit, is_touch);
    read_string(right, limit, is_touch);
    return strncmp(left, right, limit);
}

EXPORT int __wrap_strcmp(const char *left, const char *right) {
    ENTER();
    return compare(left, right, NO_LIMIT);
}

EXPORT int __wrap_strncmp(const char *left, const char *right, size_t limit) {
    ENTER();
    return compare(left, right, limit);
}

EXPORT char *__wrap_strcpy(char *to, const char *from) {
    ENTER();
    bool is_touch = begin_access();
    size_t size = read_string(from, NO_LIMIT, is_touch) + 1;
    writes(to, size, is_touch);
    return memmove(to, from, size);
}

EXPORT char *__wrap_strncpy(char *to, const char *from, size_t size) {
    ENTER();
    bool is_touch = begin_access();
    read_string(from, size, is_touch);
    writes(to, size, is_touch);
    return strncpy(to, from, size);
}

EXPORT char *__wrap_strdup(const char *text) {
    ENTER();
    bool is_touch = begin_access();
    size_t size = read_string(text, NO_LIMIT, is_touch) + 1;
    char *duplicate = allocate_block(size, 16);
    writes(duplicate, size, is_touch);
    return memcpy(duplicate, text, size);
}
