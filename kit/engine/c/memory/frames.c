/* The hooks round function bodies and at the heads of loops, which keep track of stack frames. */
#include "memory/memory.h"

enum { MAX_DEPTH = 1 << 19, MAX_SHOWN_FRAME = 4096, MAX_STACK_BYTES = 1 << 15 };
enum { SMALL_FRAME = 1000 };

/* Coming into the library, or leaving it, races with an unload. */
static void cross_library_edge(void) {
    optional_point(plan->features & FEATURE_UNLOAD);
    check_library_loaded();
}

EXPORT void __tsan_func_entry(void) {}

/* The C++ library's frames are not kept, so only this shows that a container has been destroyed. */
EXPORT void __tsan_func_exit(void) {
    word site = (word)__builtin_return_address(0) - library.base;
    const struct function_row *function = self ? function_before(site) : NULL;
    if (function && site < function->library_end) {
        word pointer = *(word *)__builtin_frame_address(0);
        ENTER_WITH(0);
        end_object(*(word *)(pointer + function->this_offset), function->members_size, 0);
    }
}

static void make_room_for_frames(void) {
    self->frame_room = 4 * self->frame_room + 16;
    struct frame *frames = allocate(self->frame_room * sizeof *frames);
    self->frames =
        self->depth ? memcpy(frames, self->frames, self->depth * sizeof *frames) : frames;
}

/* Frames are kept only for these, and not for what a header or the compiler supplies. */
static bool is_users_function(void *function) {
    return line_at((word)function - library.base)->place;
}

/* arch/frames.c has done the top of the frame, before the parameters were put there. */
static void poison_large_frame(const struct frame *frame) {
    for (word i = 0; i < frame->function->local_count; i++) {
        const struct variable_row *row = &plan->variables[frame->function->first + i];
        word start = frame->base + row->offset;
        if (!row->is_parameter && variable_near(frame, start))
            memset((void *)start, POISON, row->size);
    }
}

static void push_frame(struct frame frame) {
    frame.base = frame.function->is_from_bottom ? frame.bottom : frame.pointer;
    if (frame.top - frame.bottom > SMALL_FRAME)
        poison_large_frame(&frame);
    struct frame *top = &self->frames[self->depth++], returned = *top;
    frame.gap_bytes = frame.function->gap_bytes;
    frame.other_bytes = frame.top - frame.bottom - frame.gap_bytes - frame.function->variable_bytes;
    if (self->depth > 1) {
        frame.gap_bytes += top[-1].gap_bytes;
        frame.other_bytes += top[-1].other_bytes;
    }
    *top = frame;
    begin_parameters(top);
    if (self->depth > 1 && returned.serial > top[-1].serial &&
        returned.function->may_return_pointer) {
        bury_returned_pointers(&returned, top);
        bury_returned_pointers(&returned, top - 1);
    }
}

void leave_frame(void) {
    end_locals(0);
    self->depth--;
}

EXPORT void __wrap___cyg_profile_func_enter(void *function, void *call, word given) {
    static word serial;
    if (!is_users_function(function))
        return;
    if (!self)
        ENTER();
    if (!self->frames)
        adopt_thread_storage();
    if (self->depth == self->frame_room)
        make_room_for_frames();
    if (self->depth == MAX_DEPTH)
        fail(FAULT_CRASH, "overflows its stack");
    if (self->depth && plan->keeps_journal && line_at((word)call - 1 - library.base)->place)
        self->frames[self->depth - 1].site = (word)call - 1 - library.base;
    word pointer = *(word *)__builtin_frame_address(0); /* the caller's */
    word bottom = bottom_of_frame(pointer, (word)__builtin_dwarf_cfa());
    word top = top_of_frame(pointer, given);
    finish_write();
    if (self->renewed)
        look_for_old_address();
    push_frame((struct frame){pointer, bottom, top, 0, ++serial,
                              .function = function_at((word)function - library.base)});
    if (!in_library((word)call)) {
        self->sync_count += self->depth == 1; /* Python runs locked instructions between calls */
        self->in_python = false;
        JOURNAL(EVENT_ENTER, 0, 0); /* ahead of any wait for the GIL */
    }
    ENTER_STATELESS();
    if (self->frames[self->depth - 1].function->has_unplaced)
        doubt("has a local variable that is aligned to more than 16 bytes, which cannot be checked "
              "on ARM (make it static, or allocate it)");
    if (self->depth == 1)
        cross_library_edge();
    if (!self->device_depth && line_at(self->site)->is_device) {
        point();
        self->device_depth = self->depth;
        journal(EVENT_HARDWARE, self->frames[self->depth - 1].base - bottom, self->site,
                (void *)bottom, top - bottom < MAX_SHOWN_FRAME ? top - bottom : 0);
    }
}

EXPORT void __wrap___cyg_profile_func_exit(void *function) {
    if (!is_users_function(function))
        return;
    ENTER_WITH(0);
    if (self->device_depth == self->depth)
        self->device_depth = 0;
    if (self->renewed)
        look_for_old_address();
    const struct frame *frame = &self->frames[self->depth - 1];
    if (frame->function->is_destructor)
        end_object(object_of(frame), frame->function->members_size, frame->function->owner);
    if (frame->function->is_constructor)
        replace_remains(object_of(frame), frame->function->members_size);
    end_parameters(frame);
    end_locals(0);
    if (self->depth == 1)
        cross_library_edge();
    if (self->depth == 1 && in_library((word)self->entry))
        JOURNAL(EVENT_LEAVE, 0, 0);
    self->depth--;
    if (self->has_leapt)
        note_return_after_leap();
}

/* See program/compile/returns.py. */
EXPORT void __kit_note_no_return(void) {
    ENTER_WITH(0);
    doubt("reached the end of a function that has to return a value");
}

/* The thread is at no line of the program now. */
void leave_all_frames(void) {
    finish_write();
    while (self->depth)
        leave_frame();
    note_progress();
    self->site = 0;
    self->in_python = false;
}

/* The compiler is told to call this at the head of every loop. Without optimisation, all that a
 * function remembers from one pass to the next is in its frame. */
EXPORT void __kit_loop_head(void) {
    ENTER_WITH(0);
    /* The Python API has state that no hook sees, so a loop that may use it is no spin. */
    if (!self->depth || (self->holds_gil && plan->uses_python_api && !self->keeps_gil))
        return;
    const word *bottom = __builtin_dwarf_cfa();
    const word *top = (const word *)self->frames[0].top;
    if ((word)top - (word)bottom > MAX_STACK_BYTES)
        return;
    word state = mix(0, self->site);
    for (; bottom < top; bottom++) {
        bool is_time = self->has_time_variables && is_time_variable((word)bottom);
        state = mix(state, is_time ? (word)bottom : *bottom);
    }
    reach_loop_head(state);
    park_if_spinning();
}
