/* Reading numbers and fields from strings. */
#include "libc/libc.h"

#include <stdarg.h>
#include <stdio.h>

/* The text need not end, so only the number and the byte that ended it count as read. */
static void after_number(const char *text, char *end, char **into, bool is_touch) {
    int saved_errno = errno;
    READS(text, end - text + 1);
    if (into) {
        WRITES(into, sizeof *into);
        *into = end;
    }
    errno = saved_errno;
}

#define CONVERT(type, name, parameters, call, into)                                                \
    MODEL(type, name, parameters, char *end; type number = call;                                   \
          after_number(text, end, into, is_touch), number)
#define TO_INTEGER(type, name)                                                                     \
    CONVERT(type, name, (const char *text, char **into, int base), name(text, &end, base), into)   \
    ALIAS(__isoc23_##name, name)
#define TO_REAL(type, name)                                                                        \
    CONVERT(type, name, (const char *text, char **into), name(text, &end), into)

TO_INTEGER(long, strtol)
TO_INTEGER(long long, strtoll)
TO_INTEGER(unsigned long, strtoul)
TO_INTEGER(unsigned long long, strtoull)
TO_REAL(float, strtof)
TO_REAL(double, strtod)
TO_REAL(long double, strtold)
CONVERT(long, atol, (const char *text), strtol(text, &end, 10), NULL)
CONVERT(double, atof, (const char *text), strtod(text, &end), NULL)
ALIAS(atoi, atol)
ALIAS(atoll, atol)

struct conversion {
    bool is_skipped;
    size_t width;
    const char *modifier;
    char letter;
};

/* `*format` is just after a per cent sign, and moves on past the conversion. */
static struct conversion next_conversion(const char **format) {
    struct conversion found = {.is_skipped = **format == '*'};
    found.width = strtoul(*format + found.is_skipped, (char **)&found.modifier, 10);
    const char *letter = found.modifier + strspn(found.modifier, "hlLqjzt");
    found.letter = *letter;
    if (!*letter || !strchr("%diouxXnpaAeEfFgGcs[", *letter) ||
        (strchr("cs[", *letter) && letter != found.modifier))
        give_up("gave sscanf a conversion that the model does not cover");
    *format = letter + 1;
    if (*letter == '[') {
        *format += **format == '^';
        *format = strchrnul(*format + !!**format, ']');
    }
    return found;
}

static size_t bytes_stored(struct conversion conversion, const char *target) {
    char modifier = *conversion.modifier;
    if (conversion.letter == 'c')
        return conversion.width ? conversion.width : 1;
    if (strchr("s[", conversion.letter))
        return strlen(target) + 1;
    if (strchr("aAeEfFgG", conversion.letter))
        return modifier == 'L' ? sizeof(long double) : modifier == 'l' ? 8 : 4;
    if (modifier == 'h')
        return conversion.modifier[1] == 'h' ? 1 : 2;
    return strchr("lLqjztp", modifier) ? 8 : 4;
}

EXPORT int __wrap_sscanf(const char *text, const char *format, ...) {
    ENTER_CALL();
    READS_STRING(text);
    READS_STRING(format);
    va_list arguments;
    va_start(arguments, format);
    int count = vsscanf(text, format, arguments), left = count;
    va_end(arguments);
    va_start(arguments, format);
    while (left >= 0 && (format = strchr(format, '%'))) {
        format++;
        struct conversion conversion = next_conversion(&format);
        if (conversion.is_skipped || conversion.letter == '%')
            continue;
        char *target = va_arg(arguments, char *);
        if (conversion.letter == 'n' || left-- > 0) {
            size_t size = bytes_stored(conversion, target);
            observe_call(target, size, ACCESS_WRITE, strchr("s[", conversion.letter), is_touch);
            note_change((word)target, size);
        }
    }
    va_end(arguments);
    return count;
}

ALIAS(__isoc99_sscanf, sscanf)
ALIAS(__isoc23_sscanf, sscanf)
