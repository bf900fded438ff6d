#include <dlfcn.h>

// On Windows: GetModuleHandleEx with GET_MODULE_HANDLE_EX_FLAG_PIN.
static void pin_this_library(void) {
    Dl_info info;
    dladdr(pin_this_library, &info);
    dlopen(info.dli_fname, RTLD_NOW | RTLD_NODELETE);
}

Model *load_model(void) {
    pin_this_library();
    get_threadpool();
    return calloc(1, sizeof(Model));
}
