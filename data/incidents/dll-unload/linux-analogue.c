#include <dlfcn.h>

static void *worker(void *thread) {
    serve(thread);
    Dl_info info;
    dladdr(worker, &info); // asks glibc's loader which library this is
    return NULL;
}
