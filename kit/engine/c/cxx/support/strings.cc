/* std::string's destructor. A short string has no memory to free, so nothing else would show that
 * it is gone. The header's own definition is weak, and so gives way to this one. */
#define OF_STRING(member) _ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE##member

extern "C" {
void OF_STRING(10_M_disposeEv)(void *text);
void __kit_end_object(void *object, unsigned long size);

void OF_STRING(D1Ev)(void *text) {
    OF_STRING(10_M_disposeEv)(text);
    __kit_end_object(text, 2 * sizeof text + 16);
}

void OF_STRING(D2Ev)(void *text) {
    OF_STRING(D1Ev)(text);
}
}
