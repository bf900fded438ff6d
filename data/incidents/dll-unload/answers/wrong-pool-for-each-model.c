#include <dlfcn.h>

// A pinned library cannot hang or crash at unload, but each model leaves a pool behind.
Model *load_model(void) {
    Dl_info info;
    dladdr(load_model, &info);
    dlopen(info.dli_fname, RTLD_NOW | RTLD_NODELETE);
    pthread_mutex_lock(&mutex_);
    threadpool_ = pthreadpool_create(max_threads);
    pthread_mutex_unlock(&mutex_);
    return calloc(1, sizeof(Model));
}
