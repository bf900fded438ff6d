static bool stop_flag;
