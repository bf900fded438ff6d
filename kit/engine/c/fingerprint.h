#pragma once

void end_if_searched(void);
