void clear_DTensor_cache(void) {
    for (int id = 1; id <= max_threads; id++)
        if (all_thread_caches[id]) PyDict_Clear(all_thread_caches[id]->entries);
}
