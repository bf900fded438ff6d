#include "show.h"

#include <stdatomic.h>
#include <unistd.h>

static int descending(const void *left, const void *right) {
    return *(const int *)right - *(const int *)left;
}

static void text(void) {
    char buffer[32] = "b,,a", *rest = buffer, *made, word[8];
    short number;
    double real;
    strncat(strcat(buffer, " c"), "def", 2);
    puts(strsep(&rest, ","));
    for (char *token = strtok(rest, ", "); token; token = strtok(NULL, ", "))
        puts(token);
    SHOW(stpcpy(buffer, " -12x") - buffer);
    SHOW(strtol(buffer, &rest, 10) + atoi("7") + atof("1.5"));
    SHOW(strchr(buffer, 'x') - rest);
    SHOW((char *)memccpy(word, "ab:c", ':', 4) - word);
    SHOW(sscanf("5 skip a]b 2.5", "%hd %*s %[]ab] %lf %d", &number, word, &real, (int *)NULL));
    SHOW(asprintf(&made, "%d %.2s %g", number, word, real));
    fwrite(made, 1, 4, stderr);
    free(made);
    SHOW(write(1, "!\n", 2));
    SHOW(snprintf(word, 3, "%s", "long"));
    errno = ENOENT;
    perror(word);
}

static void numbers(void) {
    int items[] = {2, 9, 4, 9, 1};
    qsort(items, 5, sizeof *items, descending);
    printf("%d %d %d %d %d\n", items[0], items[1], items[2], items[3], items[4]);
    unsigned seed = 3;
    SHOW(rand());
    SHOW((srand(5), rand() ^ random()));
    SHOW(rand_r(&seed));
    SHOW((srand48(2), lrand48()));
}

static void atomics(void) {
    static _Atomic struct triple {
        long a, b, c;
    } large;
    static _Atomic __int128 wide;
    static _Atomic double real;
    static atomic_flag flag;
    static int plain;
    struct triple old = {1, 1, 1}, new = {4, 5, 6};
    SHOW(atomic_compare_exchange_strong(&large, &old, new));
    SHOW(atomic_compare_exchange_strong(&large, &old, new));
    old = atomic_exchange(&large, old);
    new = large;
    SHOW(old.c + new.c);
    wide = (__int128)3 << 64;
    SHOW(++wide >> 64);
    SHOW(real += 2.5);
    SHOW(atomic_flag_test_and_set(&flag));
    SHOW(atomic_flag_test_and_set(&flag));
    SHOW(__sync_add_and_fetch(&plain, 6));
    SHOW(__sync_val_compare_and_swap(&plain, 6, 3));
    SHOW(__sync_bool_compare_and_swap(&plain, 6, 1));
    SHOW(__atomic_nand_fetch(&plain, 1, __ATOMIC_RELAXED));
    SHOW(__sync_lock_test_and_set(&plain, 1));
    __sync_lock_release(&plain);
    __sync_synchronize();
    SHOW(plain);
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    text();
    numbers();
    atomics();
}
