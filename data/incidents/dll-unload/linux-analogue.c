#include <dlfcn.h>

static void *worker(void *thread) {
    serve(thread);
    Dl_info info;
    dladdr(worker, &info); // which library is this?
    return NULL;
}
