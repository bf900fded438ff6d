/* Goes ahead of the parts of vector and deque that destroy elements. Destroying an int runs no
 * code, so nothing else would show that it is gone. Each file here stands in front of the library's
 * own.
 */
#pragma GCC system_header
#include <bits/alloc_traits.h>
#include <bits/stl_algobase.h>
#include <bits/stl_construct.h>
#include <bits/stl_uninitialized.h>

#ifndef __kit_has_elements
#define __kit_has_elements
extern "C" void __kit_end_elements(const volatile void *first, unsigned long size,
                                   unsigned long element_size) throw();

namespace std {
template <class Iterator> _GLIBCXX20_CONSTEXPR void __kit_end_range(Iterator, Iterator) {}

template <class T> _GLIBCXX20_CONSTEXPR void __kit_end_range(T *first, T *end) {
    if (__kit_is_running())
        __kit_end_elements(first, (end - first) * sizeof(T), sizeof(T));
}

template <class Iterator, class Allocator>
_GLIBCXX20_CONSTEXPR void __kit_destroy(Iterator first, Iterator end, Allocator &allocator,
                                        bool is_kept) {
    std::_Destroy(first, end, allocator);
    if (is_kept)
        std::__kit_end_range(first, end);
}
} // namespace std
#endif

#pragma push_macro("destroy")
#pragma push_macro("_Destroy")
#undef destroy
#define destroy(allocator, element)                                                                \
    destroy(allocator, element), std::__kit_end_range(element, element + 1)
#define _Destroy(...)                                                                              \
    __kit_destroy(__VA_ARGS__, __func__[0] != '~') /* a destructor frees the memory next */
