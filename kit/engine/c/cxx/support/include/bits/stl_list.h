/* Has each node checked as its value is asked for, since the one at end() has none. */
#pragma GCC system_header
#include <ext/aligned_buffer.h>

extern "C" int __kit_check_list_node(const void *node) throw();

#define _M_ptr() _M_ptr() + __kit_check_list_node(this)
#include_next <bits/stl_list.h>
#undef _M_ptr
