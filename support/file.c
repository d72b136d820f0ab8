#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/array.h"

enum { READ_CHUNK = 1 << 16, MAX_LINKS = 40, MAX_OPEN_OUTPUTS = 512 };

static bool fail_errno(const char *verb, const char *path, Error *error) {
    return FAIL(error, STATUS_USAGE, "cannot %s %s: %s", verb, path, strerror(errno));
}

bool file_read(const char *path, size_t limit, char **bytes, size_t *size, Error *error) {
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno("read", path, error);
    struct stat status;
    size_t expected = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    ARRAY(char) data = {0};
    bool ok = true;
    for (ssize_t got = 1; ok && got != 0;) {
        if (expected > limit || data.count > limit)
            ok = FAIL(error, STATUS_BAD_INPUT, "%s is larger than the limit of %zu bytes", path,
                      limit);
        else if (data.count == data.capacity &&
                 !ARRAY_RESERVE(&data, data.count < expected ? expected + 1 : READ_CHUNK))
            ok = FAIL_NO_MEMORY(error);
        else if ((got = read(fd, data.items + data.count, data.capacity - data.count)) >= 0)
            data.count += got;
        else if (errno != EINTR)
            ok = fail_errno("read", path, error);
    }
    close(fd);
    if (!ok) {
        free(data.items);
        return false;
    }
    *bytes = data.items;
    *size = data.count;
    return true;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_check_distinct(const char *input, const char *output, Error *error) {
    struct stat from, to;
    if (stat(input, &from) == 0 && stat(output, &to) == 0 && S_ISREG(to.st_mode) &&
        same_file(&from, &to))
        return FAIL(error, STATUS_USAGE, "the output %s would replace the input", output);
    return true;
}

static _Atomic(char *) temporaries[MAX_OPEN_OUTPUTS];

static void exchange_temporary(char *old, char *new) {
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        char *expected = old;
        if (atomic_compare_exchange_strong(&temporaries[i], &expected, new))
            return;
    }
}

void output_remove_temporaries(void) {
    for (size_t i = 0; i < MAX_OPEN_OUTPUTS; i++) {
        char *temporary = atomic_load(&temporaries[i]);
        if (temporary)
            unlink(temporary);
    }
}

// The path of `name` in the directory that holds `path`.
static char *beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int directory = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    char *joined;
    return asprintf(&joined, "%.*s%s", directory, path, name) < 0 ? NULL : joined;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static char *follow_links(const char *path) {
    char *current = strdup(path), link[PATH_MAX];
    for (int i = 0; current && i < MAX_LINKS; i++) {
        ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0)
            break;
        link[length] = '\0';
        char *next = beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

static int open_temporary(Output *output, mode_t mode) {
    static atomic_uint serial;
    output->target = follow_links(output->path);
    while (output->target) {
        char name[48];
        snprintf(name, sizeof name, ".wave-%d-%u.tmp", (int)getpid(), atomic_fetch_add(&serial, 1));
        char *temporary = beside(output->target, name);
        int fd = temporary ? open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) : -1;
        if (fd >= 0) {
            output->temporary = temporary;
            exchange_temporary(NULL, temporary);
            return fd;
        }
        free(temporary);
        if (errno != EEXIST)
            break;
    }
    return -1;
}

static int open_descriptor(Output *output) {
    if (strcmp(output->path, "-") == 0)
        return dup(STDOUT_FILENO);
    struct stat old, standard;
    if (stat(output->path, &old) != 0)
        return errno == ENOENT ? open_temporary(output, 0666) : -1;
    // Replacing the file behind /dev/stdout would lose whatever else is written there.
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &standard) == 0 && same_file(&standard, &old))
            return dup(fd);
    if (!S_ISREG(old.st_mode) || old.st_nlink == 0)
        return open(output->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (access(output->path, W_OK) != 0)
        return -1;
    int fd = open_temporary(output, old.st_mode & 0777);
    if (fd >= 0)
        fchmod(fd, old.st_mode & 0777);
    return fd;
}

bool output_open(Output *output, const char *path, Error *error) {
    *output = (Output){.path = path};
    int fd = open_descriptor(output);
    if (fd >= 0 && (output->stream = fdopen(fd, "w")))
        return true;
    fail_errno("write", path, error);
    if (fd >= 0)
        close(fd);
    output_abandon(output);
    return false;
}

static void output_release(Output *output) {
    if (output->temporary)
        exchange_temporary(output->temporary, NULL);
    free(output->temporary);
    free(output->target);
    *output = (Output){0};
}

void output_abandon(Output *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    output_release(output);
}

bool output_commit(Output *output, Error *error) {
    bool written = !ferror(output->stream);
    written &= fclose(output->stream) == 0;
    output->stream = NULL;
    if (!written || (output->temporary && rename(output->temporary, output->target) != 0)) {
        fail_errno("write", output->path, error);
        output_abandon(output);
        return false;
    }
    output_release(output);
    return true;
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error) {
    Output output;
    if (!output_open(&output, path, error))
        return false;
    fwrite(bytes, 1, size, output.stream);
    return output_commit(&output, error);
}
