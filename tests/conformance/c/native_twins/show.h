/* Each program here prints the same on every schedule, with the scheduler or without. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call)                                                                                 \
    do {                                                                                           \
        errno = 0;                                                                                 \
        long shown = (long)(call);                                                                 \
        int error = errno;                                                                         \
        printf("%d: %ld %d\n", __LINE__, shown, shown == -1 ? error : 0);                          \
    } while (0)
