static void mark_variable_ready(Reducer *r, int param) {}

void finalize_backward(Reducer *r) {}
