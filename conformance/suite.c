#include "conformance/suite.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    uint64_t identity[2]; // its device and inode
    char path[];
} SuiteFile;

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(uint64_t[2]));
}

static bool load_file(CaseSuite *suite, const char *path, const struct stat *status, Error *error) {
    uint64_t identity[2] = {status->st_dev, status->st_ino};
    if (tfind(identity, &suite->identities, compare_identities))
        return true;
    SuiteFile *file = malloc(sizeof *file + strlen(path) + 1);
    if (file)
        memcpy(file->identity, identity, sizeof identity);
    if (!file || !tsearch(file, &suite->identities, compare_identities)) {
        free(file);
        return FAIL_NO_MEMORY(error);
    }
    memcpy(file->path, path, strlen(path) + 1);
    if (!cases_load(path, &suite->cases, error))
        return false;
    while (suite->paths.count < suite->cases.count)
        if (!ARRAY_PUSH(&suite->paths, file->path))
            return FAIL_NO_MEMORY(error);
    return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool suite_load(CaseSuite *suite, const char *path, Error *error) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, compare_entries);
    if (!tree)
        return FAIL(error, STATUS_USAGE, "cannot read %s: %s", path, strerror(errno));
    bool ok = true, found = false;
    for (FTSENT *entry; ok && (entry = fts_read(tree));) {
        int kind = entry->fts_info;
        if (entry->fts_level && entry->fts_name[0] == '.') {
            fts_set(tree, entry, FTS_SKIP);
        } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
            ok = FAIL(error, STATUS_USAGE, "cannot read %s: %s", entry->fts_path,
                      strerror(entry->fts_errno));
        } else if (kind != FTS_D && kind != FTS_DP && kind != FTS_DC &&
                   (!entry->fts_level || fnmatch("*.json", entry->fts_name, 0) == 0)) {
            ok = load_file(suite, entry->fts_path, entry->fts_statp, error);
            found = true;
        }
    }
    fts_close(tree);
    return ok && (found || FAIL(error, STATUS_USAGE, "%s holds no .json files of cases", path));
}

// Of equal names, the one loaded first comes first.
static int compare_names(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    int order = strcmp(a->test->name, b->test->name);
    return order ? order : (a->test > b->test) - (a->test < b->test);
}

static void choose_all(CaseSuite *suite) {
    for (size_t i = 0; i < suite->cases.count; i++)
        suite->chosen.items[i] = (Entry){&suite->cases.items[i], suite->paths.items[i]};
    suite->chosen.count = suite->cases.count;
}

static bool check_names_differ(CaseSuite *suite, Error *error) {
    choose_all(suite);
    Entry *entries = suite->chosen.items;
    qsort(entries, suite->chosen.count, sizeof *entries, compare_names);
    for (size_t i = 1; i < suite->chosen.count; i++)
        if (strcmp(entries[i - 1].test->name, entries[i].test->name) == 0)
            return FAIL(error, STATUS_BAD_INPUT, "two cases are named '%s', in %s and in %s",
                        entries[i].test->name, entries[i - 1].file, entries[i].file);
    return true;
}

typedef bool Matcher(const Case *test, const char *wanted);

static bool is_named(const Case *test, const char *name) {
    return strcmp(test->name, name) == 0;
}

static bool matches_name(const Case *test, const char *filter) {
    return strstr(test->name, filter) || fnmatch(filter, test->name, 0) == 0;
}

static bool is_in_section(const Case *test, const char *section) {
    size_t length = strlen(section);
    for (size_t i = 0; i < test->sections.count; i++) {
        const char *own = test->sections.items[i];
        if (strncmp(own, section, length) == 0 && (!own[length] || own[length] == '.'))
            return true;
    }
    return false;
}

// Keeps the cases that match one of `wanted`, each of which has to match some case.
static bool narrow(CaseSuite *suite, const Strings *wanted, Matcher *matches, const char *failure,
                   Error *error) {
    Entry *entries = suite->chosen.items;
    for (size_t w = 0; w < wanted->count; w++) {
        size_t i = 0;
        while (i < suite->chosen.count && !matches(entries[i].test, wanted->items[w]))
            i++;
        if (i == suite->chosen.count)
            return FAIL(error, STATUS_USAGE, "%s '%s'", failure, wanted->items[w]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < suite->chosen.count; i++) {
        bool keep = !wanted->count;
        for (size_t w = 0; !keep && w < wanted->count; w++)
            keep = matches(entries[i].test, wanted->items[w]);
        if (keep)
            entries[kept++] = entries[i];
    }
    suite->chosen.count = kept;
    return true;
}

bool suite_choose(CaseSuite *suite, const Selection *selection, Error *error) {
    if (!ARRAY_RESERVE(&suite->chosen, suite->cases.count))
        return FAIL_NO_MEMORY(error);
    if (!check_names_differ(suite, error))
        return false;
    choose_all(suite);
    if (!narrow(suite, &selection->names, is_named, "no case is named", error) ||
        !narrow(suite, &selection->filters, matches_name, "no file, folder or case matches",
                error) ||
        !narrow(suite, &selection->sections, is_in_section, "no chosen case is in section", error))
        return false;
    size_t kept = 0;
    for (size_t i = selection->shard; i < suite->chosen.count; i += selection->shard_count)
        suite->chosen.items[kept++] = suite->chosen.items[i];
    suite->chosen.count = kept;
    return true;
}

void suite_free(CaseSuite *suite) {
    cases_free(&suite->cases);
    tdestroy(suite->identities, free);
    free(suite->paths.items);
    free(suite->chosen.items);
    *suite = (CaseSuite){0};
}
