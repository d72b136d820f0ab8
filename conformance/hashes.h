// The content hashes of docs/case-format.md.
#ifndef CONFORMANCE_HASHES_H
#define CONFORMANCE_HASHES_H

#include "conformance/case.h"

enum { HASH_TEXT_SIZE = 33 };

typedef struct {
    char kernel[HASH_TEXT_SIZE], inputs[HASH_TEXT_SIZE];
} Hashes;

bool case_hashes(const Case *test, Hashes *hashes, Error *error);

// Of the content hashes, the launch's shape and the widths.
bool case_digest(const Case *test, uint64_t *digest, Error *error);

#endif
