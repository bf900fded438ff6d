static bool stop_flag; // guarded by mtx
