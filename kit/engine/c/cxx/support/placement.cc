/* Placement new, which says that an object begins where another may have been destroyed.
 * The header's own definition is weak, and so gives way to this one. */
extern "C" void __kit_begin_object(void *object, unsigned long size);

void *operator new(unsigned long size, void *place) noexcept {
    __kit_begin_object(place, size);
    return place;
}
