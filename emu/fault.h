// The ways in which a running kernel fails. Each fills the worker's error and stops the team.
#ifndef EMU_FAULT_H
#define EMU_FAULT_H

#include "emu/worker.h"

// `lane` is within the team, and `origin` an index into the kernel's code.
Step *fault(Team *team, uint32_t origin, unsigned lane, const char *format, ...)
    __attribute__((format(printf, 4, 5), cold));

// An access that is misaligned or out of range.
Step *fault_access(const Step *step, Team *team, unsigned lane, uint64_t address)
    __attribute__((cold));

// The handler for a step whose budget cannot pay for `needed` instructions. It gives the step back
// with a new budget, unless the limit is reached or an earlier workgroup has failed.
Step *renew_budget(Step *step, Team *team, uint64_t needed);

enum { PLACE_TEXT_SIZE = 48 };

// As in "pc=0x0010 (line 7)", or "the end of the code".
void format_place(const Kernel *kernel, uint32_t origin, char text[PLACE_TEXT_SIZE]);

#endif
