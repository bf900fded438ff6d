bool take_permit(void) { return false; }
