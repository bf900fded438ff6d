/* What the rest of the runtime needs for C++, where most hooks are called from the standard
 * library's code and not from the user's. kit/engine/c/cxx_build.py says how such a snippet is built. */
#pragma once
#include "exchange.h"

/* cxx_sites.c */
word users_site(void); /* the running thread's site, or else the user's call that led to it */
word thread_name(word entry);
