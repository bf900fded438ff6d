#pragma GCC system_header
#include <bits/kit_elements.h>
#include_next <bits/deque.tcc>
#pragma pop_macro("destroy")
#pragma pop_macro("_Destroy")
