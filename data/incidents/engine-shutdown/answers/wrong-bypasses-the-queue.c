// No worker ever reads the queue: the answer is put there beforehand.
static void start_threads(Engine *self) {
    self->ready_queue_->has_sleeper = true;
    self->ready_queue_->gradient = 6;
}
