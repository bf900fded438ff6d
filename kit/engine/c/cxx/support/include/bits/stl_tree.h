/* Has each node checked as its value is asked for, since the one at end() has none. */
#pragma GCC system_header
#include <bits/stl_algobase.h>
#include <bits/stl_function.h>
#include <ext/aligned_buffer.h>
#if __cplusplus >= 201703L
#include <bits/node_handle.h>
#endif

extern "C" int __kit_check_tree_node(const void *node) throw();

#define _M_ptr() _M_ptr() + __kit_check_tree_node(this)
#include_next <bits/stl_tree.h>
#undef _M_ptr
