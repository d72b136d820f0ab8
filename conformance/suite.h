// Gathering cases from files and folders, and choosing which of them run.
#ifndef CONFORMANCE_SUITE_H
#define CONFORMANCE_SUITE_H

#include "conformance/case.h"

typedef ARRAY(const char *) Strings;

typedef struct {
    const Case *test;
    const char *file;
} Entry;

// Start from all zeros, load, and then choose.
typedef struct {
    Cases cases;
    Strings paths;       // of each case's file
    void *identities;    // the loaded files, as a tree for tsearch
    ARRAY(Entry) chosen; // in the order of loading
} CaseSuite;

// A case has to match one item of each list that is not empty.
typedef struct {
    Strings names;
    Strings filters;             // a part of a name, or a shell pattern for all of it
    Strings sections;            // "4" takes in "4.1"
    uint32_t shard, shard_count; // 0 of 1 is everything
} Selection;

// A file, or the .json files in and below a folder in order of name. One that is loaded already is
// passed over.
bool suite_load(CaseSuite *suite, const char *path, Error *error);

// Fails if two cases have one name, or if a name or a section matches no case.
bool suite_choose(CaseSuite *suite, const Selection *selection, Error *error);

void suite_free(CaseSuite *suite);

#endif
