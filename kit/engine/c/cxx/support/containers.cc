/* Puts hooks into the parts of strings, streams and containers that libstdc++ ships compiled.
 * The linker meets these definitions first, so the library's own code uses them too. */
#include <list>
#include <map>
#include <sstream>
#include <string>

extern "C" void __tsan_read_range(const void *address, unsigned long size);
extern "C" void __tsan_write_range(void *address, unsigned long size);

namespace std {
template class basic_string<char>;
template string operator+(const char *, const string &);
template string operator+(char, const string &);
template string operator+(const string &, const string &);

/* Threads may share std::cout, so a stream's own state stays unseen. Its buffer does not. */
template class basic_streambuf<char>;
template class basic_stringbuf<char>;
template class basic_ostringstream<char>;
template class basic_stringstream<char>;
template ostream &ostream::put(char);
template ostream &endl(ostream &);
template ostream &operator<<(ostream &, const char *);
template ostream &operator<<(ostream &, const string &);

namespace __detail {
using Link = _List_node_base;

static void connect(Link *first, Link *second) {
    first->_M_next = second;
    second->_M_prev = first;
}

void Link::_M_hook(Link *const before) noexcept {
    connect(before->_M_prev, this);
    connect(this, before);
}

void Link::_M_unhook() noexcept {
    connect(_M_prev, _M_next);
}

void Link::_M_transfer(Link *const first, Link *const end) noexcept {
    if (this == end)
        return;
    Link *last = end->_M_prev;
    connect(first->_M_prev, end);
    connect(_M_prev, first);
    connect(last, this);
}

void Link::_M_reverse() noexcept {
    Link *link = this;
    do {
        std::swap(link->_M_next, link->_M_prev);
        link = link->_M_prev;
    } while (link != this);
}

static void move_all(Link &from, Link &to) {
    if (from._M_next != &from)
        to._M_transfer(from._M_next, &from);
}

void Link::swap(Link &left, Link &right) noexcept {
    Link spare{&spare, &spare};
    move_all(left, spare);
    move_all(right, left);
    move_all(spare, right);
}
} // namespace __detail
} // namespace std

/* A map's or set's header stands for its whole shape: rebalancing writes it, and a step reads it.
 */
using Node = std::_Rb_tree_node_base;

__attribute__((no_sanitize("thread"))) static void read_shape(const Node *node) {
    __tsan_read_range(node, sizeof node->_M_color); /* it may have been erased */
    while (node->_M_parent &&
           !(node->_M_color == std::_S_red && node->_M_parent->_M_parent == node))
        node = node->_M_parent;
    __tsan_read_range(&node->_M_parent, sizeof node->_M_parent);
}

#define WRAP(result, name, parameters, arguments, hook)                                            \
    extern "C" result __real_##name parameters;                                                    \
    extern "C" result __wrap_##name parameters {                                                   \
        hook;                                                                                      \
        return __real_##name arguments;                                                            \
    }
#define STEP(name) WRAP(Node *, name, (Node * node), (node), read_shape(node))

STEP(_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base)
STEP(_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base)
STEP(_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base)
STEP(_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base)
WRAP(void, _ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_,
     (bool on_left, Node *node, Node *parent, Node *header), (on_left, node, parent, header),
     __tsan_write_range(header, sizeof *header))
WRAP(Node *, _ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_,
     (Node * node, Node *header), (node, header), __tsan_write_range(header, sizeof *header))
WRAP(size_t, _ZSt11_Hash_bytesPKvmm, (const void *bytes, size_t size, size_t seed),
     (bytes, size, seed), __tsan_read_range(bytes, size))
