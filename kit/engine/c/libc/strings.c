/* The mem* and str* functions. */
#define ENTER_MODEL ENTER_STATELESS
#include "libc/libc.h"

#include <strings.h>

typedef const char *string;

size_t read_string(string text, size_t limit, bool is_touch) {
    size_t length = strnlen(text, limit);
    observe_call(text, length < limit ? length + 1 : limit, ACCESS_READ, true, is_touch);
    return length;
}

static char *copy(void *to, const void *from, size_t size, bool is_touch) {
    READS(from, size);
    WRITES(to, size);
    return memmove(to, from, size);
}

/* A compiler may copy a struct onto itself with memcpy. */
static void check_apart(const char *to, size_t size, string from, size_t from_size) {
    if (to != from && to < from + from_size && from < to + size)
        fail(FAULT_MISUSE, "copies between overlapping bytes without memmove");
}

#define COPY(name, result)                                                                         \
    MODEL(void *, name, (char *to, string from, size_t size),                                      \
          (check_apart(to, size, from, size), copy(to, from, size, is_touch)), result)

COPY(memcpy, to)
COPY(mempcpy, to + size)
MODEL(void *, memmove, (char *to, string from, size_t size), , copy(to, from, size, is_touch))
MODEL(void *, bcopy, (string from, char *to, size_t size), , copy(to, from, size, is_touch))
MODEL(void *, memset, (void *to, int byte, size_t size), WRITES(to, size), memset(to, byte, size))
MODEL(void *, bzero, (void *to, size_t size), WRITES(to, size), memset(to, 0, size))
ALIAS(explicit_bzero, bzero)

/* What clang calls for the copies that it makes itself. */
EXPORT __typeof__(__wrap_memcpy) __tsan_memcpy __attribute__((alias("__wrap_memcpy")));
EXPORT __typeof__(__wrap_memcpy) __tsan_memmove __attribute__((alias("__wrap_memmove")));
EXPORT __typeof__(__wrap_memset) __tsan_memset __attribute__((alias("__wrap_memset")));

/* How far a search has to look. */
static size_t span_to(string from, int byte, size_t size) {
    string found = memchr(from, byte, size);
    return found ? (size_t)(found - from) + 1 : size;
}

MODEL(void *, memchr, (string from, int byte, size_t size), READS(from, span_to(from, byte, size)),
      memchr(from, byte, size))
MODEL(void *, memrchr, (string from, int byte, size_t size), READS(from, size),
      memrchr(from, byte, size))
MODEL(void *, memccpy, (char *to, string from, int byte, size_t size),
      copy(to, from, span_to(from, byte, size), is_touch), memccpy(to, from, byte, size))
MODEL(void *, memmem, (string from, size_t size, string part, size_t part_size),
      (READS(from, size), READS(part, part_size)), memmem(from, size, part, part_size))
MODEL(int, memcmp, (string left, string right, size_t size),
      (READS(left, size), READS(right, size)), memcmp(left, right, size))
ALIAS(bcmp, memcmp)

MODEL(size_t, strlen, (string text), , READS_STRING(text))
MODEL(size_t, strnlen, (string text, size_t limit), , read_string(text, limit, is_touch))

#define FIND(name)                                                                                 \
    MODEL(char *, name, (string text, int byte), READS_STRING(text), name(text, byte))
#define OF_TWO(type, name)                                                                         \
    MODEL(type, name, (string left, string right), (READS_STRING(left), READS_STRING(right)),      \
          name(left, right))
#define COMPARE_UP_TO(name)                                                                        \
    MODEL(int, name, (string left, string right, size_t limit),                                    \
          (read_string(left, limit, is_touch), read_string(right, limit, is_touch)),               \
          name(left, right, limit))

FIND(strchr)
FIND(strrchr)
FIND(strchrnul)
OF_TWO(int, strcmp)
OF_TWO(int, strcoll)
OF_TWO(int, strcasecmp)
OF_TWO(char *, strstr)
OF_TWO(char *, strcasestr)
OF_TWO(char *, strpbrk)
OF_TWO(size_t, strspn)
OF_TWO(size_t, strcspn)
COMPARE_UP_TO(strncmp)
COMPARE_UP_TO(strncasecmp)

/* Returns the end of the copy. */
static char *copy_string(char *to, string from, size_t limit, bool is_touch) {
    size_t length = read_string(from, limit, is_touch);
    WRITES_TEXT(to, length + 1);
    check_apart(to, length + 1, from, length);
    memmove(to, from, length);
    to[length] = 0;
    return to + length;
}

static char *duplicate(string text, size_t limit, bool is_touch) {
    char *block = allocate_block(strnlen(text, limit) + 1, 16);
    copy_string(block, text, limit, is_touch);
    return block;
}

#define PAD(name)                                                                                  \
    MODEL(char *, name, (char *to, string from, size_t size),                                      \
          (read_string(from, size, is_touch), WRITES_TEXT(to, size)), name(to, from, size))

MODEL(char *, strcpy, (char *to, string from), copy_string(to, from, NO_LIMIT, is_touch), to)
MODEL(char *, stpcpy, (char *to, string from), , copy_string(to, from, NO_LIMIT, is_touch))
MODEL(char *, strcat, (char *to, string from),
      copy_string(to + READS_STRING(to), from, NO_LIMIT, is_touch), to)
MODEL(char *, strncat, (char *to, string from, size_t limit),
      copy_string(to + READS_STRING(to), from, limit, is_touch), to)
MODEL(char *, strdup, (string text), , duplicate(text, NO_LIMIT, is_touch))
MODEL(char *, strndup, (string text, size_t limit), , duplicate(text, limit, is_touch))
/* The GNU form may return a constant string, and the POSIX form has to copy it. */
MODEL(char *, strerror_r, (int error), (void)is_touch, strerror(error))
MODEL(int, __xpg_strerror_r, (int error, char *to, size_t size),
      if (size) copy_string(to, strerror(error), size - 1, is_touch),
      strlen(strerror(error)) < size ? 0 : ERANGE)
ALIAS(__strdup, strdup)
PAD(strncpy)
PAD(stpncpy)

/* Ends the token that starts at `text`. Returns what follows it, or null if nothing does. */
static char *cut(char *text, string separators, bool is_touch) {
    READS_STRING(separators);
    char *end = text + strcspn(text, separators);
    READS(text, end - text + 1);
    if (!*end)
        return NULL;
    WRITES(end, 1);
    *end = 0;
    return end + 1;
}

static char *next_token(char *text, string separators, char **rest, bool is_touch) {
    size_t skipped = strspn(text, separators);
    READS(text, skipped);
    text += skipped;
    bool is_over = !*text;
    char *next = cut(text, separators, is_touch);
    *rest = next ? next : text + strlen(text);
    return is_over ? NULL : text;
}

EXPORT char *__wrap_strtok_r(char *text, string separators, char **rest) {
    ENTER_CALL();
    if (!text)
        READS(rest, sizeof *rest);
    char *token = next_token(text ? text : *rest, separators, rest, is_touch);
    WROTE(rest, sizeof *rest);
    return token;
}

EXPORT char *__wrap_strtok(char *text, string separators) {
    static char *rest;
    ENTER();
    bool is_touch = use_unlocked_state(KEY_STRTOK);
    return next_token(text ? text : rest, separators, &rest, is_touch);
}

EXPORT char *__wrap_strsep(char **rest, string separators) {
    ENTER_CALL();
    READS(rest, sizeof *rest);
    char *token = *rest;
    if (token) {
        char *next = cut(token, separators, is_touch);
        WRITES(rest, sizeof *rest);
        *rest = next;
    }
    return token;
}
