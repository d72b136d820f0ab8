// A line of progress on stderr, for a long run at a terminal.
#ifndef TOOLS_LAUNCH_PROGRESS_H
#define TOOLS_LAUNCH_PROGRESS_H

#include "emu/emu.h"

// emu_run. The line appears after half a second, and is gone when the run ends or is interrupted.
bool run_showing_progress(Launch launch, Error *error);

#endif
