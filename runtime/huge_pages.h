// Huge pages for the memory that a kernel turns out to fill.
//
// Small pages make a kernel that streams into fresh memory several times slower. Huge ones cost
// 2 MiB for each word that a sparse kernel touches. So a large region starts with small pages, and
// gets huge ones once a thread that watches the run has seen it being filled densely.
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
