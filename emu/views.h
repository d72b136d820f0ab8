// Shows a team to the launch's observer, a wave at a time. Both are false if it ends the run.
#ifndef EMU_VIEWS_H
#define EMU_VIEWS_H

#include "emu/team.h"

bool show_instruction(const Team *team, uint32_t origin, const Mask *lanes);
bool show_finished(const Team *team);

#endif
