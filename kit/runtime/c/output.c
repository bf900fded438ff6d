/* Keeps what the program prints, and sees the strings that printing reads. */
#include "runtime.h"

#include <printf.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_ARGUMENTS = 64 };

EXPORT void kit_print(const char *text, word bytes) {
    word room = OUTPUT_BYTES - report->output_bytes, kept = bytes < room ? bytes : room;
    memcpy(exchange->output + report->output_bytes, text, kept);
    report->output_bytes += kept;
}

static ssize_t write_output(void *cookie, const char *text, size_t bytes) {
    (void)cookie;
    kit_print(text, bytes);
    return bytes;
}

void capture_output(void) {
    stdout = stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_output});
    setvbuf(stdout, NULL, _IONBF, 0);
}

/* How much the next %s in the format may read. With a precision, the string need not end. */
static size_t next_string_limit(const char **format, long last_number) {
    while ((*format = strchr(*format, '%'))) {
        const char *start = ++*format;
        *format += strspn(start, "0123456789$-+ #'.*hlLqjzt");
        const char *dot = memchr(start, '.', *format - start);
        char conversion = **format;
        *format += conversion != 0;
        if (conversion == 's' && dot)
            return dot[1] == '*' ? (last_number < 0 ? NO_LIMIT : (size_t)last_number)
                                 : (size_t)atol(dot + 1);
        if (conversion == 's')
            return NO_LIMIT;
    }
    *format = "";
    return NO_LIMIT;
}

static bool read_arguments(const char *format, va_list original) {
    bool is_touch = begin_access();
    int types[MAX_ARGUMENTS];
    size_t count = parse_printf_format(format, MAX_ARGUMENTS, types);
    int last_number = 0;
    va_list arguments;
    va_copy(arguments, original);
    for (size_t i = 0; i < count && i < MAX_ARGUMENTS; i++) {
        int type = types[i] & ~PA_FLAG_MASK;
        if (type == PA_STRING) {
            const char *text = va_arg(arguments, const char *);
            size_t limit = next_string_limit(&format, last_number);
            if (text)
                read_string(text, limit, is_touch);
        } else if (type != PA_FLOAT && type != PA_DOUBLE) {
            last_number = va_arg(arguments, long);
        } else if (types[i] & PA_FLAG_LONG_DOUBLE) {
            (void)va_arg(arguments, long double);
        } else {
            (void)va_arg(arguments, double);
        }
    }
    va_end(arguments);
    return is_touch;
}

#define PRINT_TO(stream)                                                                           \
    ENTER();                                                                                       \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    read_arguments(format, arguments);                                                             \
    int length = vfprintf(stream, format, arguments);                                              \
    va_end(arguments);                                                                             \
    return length

EXPORT int __wrap_printf(const char *format, ...) {
    PRINT_TO(stdout);
}

EXPORT int __wrap_fprintf(FILE *stream, const char *format, ...) {
    PRINT_TO(stream);
}

EXPORT int __wrap_snprintf(char *to, size_t size, const char *format, ...) {
    ENTER();
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    bool is_touch = read_arguments(format, arguments);
    size_t needed = vsnprintf(NULL, 0, format, arguments) + 1;
    observe((word)to, needed < size ? needed : size, ACCESS_WRITE, is_touch);
    int length = vsnprintf(to, size, format, again);
    va_end(again);
    va_end(arguments);
    return length;
}

EXPORT int __wrap_puts(const char *text) {
    ENTER();
    read_string(text, NO_LIMIT, begin_access());
    return puts(text);
}

EXPORT int __wrap_fputs(const char *text, FILE *stream) {
    ENTER();
    read_string(text, NO_LIMIT, begin_access());
    return fputs(text, stream);
}
