#pragma GCC system_header
#include <bits/kit_elements.h>
#define __has_trivial_destructor(type) false /* or else clear() would skip its elements */
#include_next <bits/stl_deque.h>
#undef __has_trivial_destructor
#pragma pop_macro("destroy")
#pragma pop_macro("_Destroy")
