#include "runtime/device_process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_CHUNK = 1 << 16, OUTPUT = 0, MESSAGES = 1 };

// Gives the reading ends of the program's standard output and error.
static bool start(char *const *arguments, pid_t *pid, struct pollfd from[2], Error *error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int failure =
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int pipes[2][2] = {{-1, -1}, {-1, -1}};
    for (int i = 0; i < 2 && !failure; i++)
        failure = pipe2(pipes[i], O_CLOEXEC) != 0
                      ? errno
                      : posix_spawn_file_actions_adddup2(&actions, pipes[i][1], STDOUT_FILENO + i);
    if (!failure)
        failure = posix_spawnp(pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < 2 && pipes[i][0] >= 0; i++) {
        from[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
        close(pipes[i][1]);
        if (failure)
            close(pipes[i][0]);
    }
    return !failure ||
           FAIL(error, STATUS_UNAVAILABLE, "cannot start %s: %s", arguments[0], strerror(failure));
}

// Closes the pipe at its end.
static size_t read_ready(struct pollfd *from, char *to) {
    ssize_t got = from->revents ? read(from->fd, to, READ_CHUNK) : 0;
    if (from->revents && got <= 0) {
        close(from->fd);
        from->fd = -1;
    }
    return got > 0 ? got : 0;
}

static bool collect(struct pollfd from[2], size_t output_limit, Finished *finished, Error *error) {
    while (from[OUTPUT].fd >= 0 || from[MESSAGES].fd >= 0) {
        if (!ARRAY_RESERVE(&finished->output, READ_CHUNK + 1))
            return FAIL_NO_MEMORY(error);
        if (poll(from, 2, -1) < 0)
            continue;
        char *spare = finished->output.items + finished->output.count;
        size_t got = read_ready(&from[MESSAGES], spare), kept = strlen(finished->messages);
        snprintf(finished->messages + kept, sizeof finished->messages - kept, "%.*s", (int)got,
                 spare);
        finished->output.count += read_ready(&from[OUTPUT], spare);
        finished->output.items[finished->output.count] = '\0';
        if (finished->output.count > output_limit)
            return FAIL(error, STATUS_BAD_INPUT, "the command printed far more than was asked for");
    }
    return true;
}

bool process_run(char *const *arguments, size_t output_limit, Finished *finished, Error *error) {
    *finished = (Finished){0};
    pid_t pid = 0;
    struct pollfd from[2] = {{.fd = -1}, {.fd = -1}};
    if (!start(arguments, &pid, from, error))
        return false;
    bool ok = collect(from, output_limit, finished, error);
    if (!ok)
        kill(pid, SIGKILL);
    for (int i = 0; i < 2; i++)
        if (from[i].fd >= 0)
            close(from[i].fd);
    return (TEMP_FAILURE_RETRY(waitpid(pid, &finished->status, 0)) == pid ||
            FAIL(error, STATUS_USAGE, "cannot wait for %s: %s", arguments[0], strerror(errno))) &&
           ok;
}

const char *process_status_text(int status, char text[STATUS_TEXT_SIZE]) {
    if (WIFSIGNALED(status))
        snprintf(text, STATUS_TEXT_SIZE, "was killed by signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(text, STATUS_TEXT_SIZE, "exited with status %d", WEXITSTATUS(status));
    return text;
}

bool scratch_create(char path[PATH_MAX], Error *error) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !parent[0])
        parent = P_tmpdir;
    snprintf(path, PATH_MAX, "%s/wave-XXXXXX", parent);
    return mkdtemp(path) ||
           FAIL(error, STATUS_USAGE, "cannot make a folder in %s: %s", parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
