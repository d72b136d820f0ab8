// Huge pages for the memory that a kernel turns out to fill.
//
// Small pages make a kernel that streams into fresh memory several times slower. Huge ones cost
// 2 MiB for each word that a sparse kernel touches. So a large region starts with small pages, and
// a thread watches the run. Where it sees them being filled densely, it asks for huge pages for the
// next 14 MiB, which is then the most that a change to sparse use can waste.
#ifndef RUNTIME_HUGE_PAGES_H
#define RUNTIME_HUGE_PAGES_H

#include "emu/emu.h"

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    SMALL_MEMORY = 12 << 20, // up to this, huge pages cannot waste enough to matter
};

// emu_run, for regions whose pages may not be touched yet.
bool run_watching_pages(const Launch *launch, Error *error);

#endif
