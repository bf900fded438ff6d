#include <stdlib.h>
#include <string.h>
static char *name;
void set(const char *s) {
    name = strdup(s);
}
void drop(void) {
    free(name);
}
const char *get(void) {
    return name;
}
