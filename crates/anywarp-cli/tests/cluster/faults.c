// Loaded with LD_PRELOAD, makes the files under FAULT_DIRECTORY fail in the way that FAULT names.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static int has_fault(const char *fault, const char *path) {
    const char *directory = getenv("FAULT_DIRECTORY");
    return !strcmp(getenv("FAULT"), fault) && !strncmp(path, directory, strlen(directory));
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    int writes = (flags & O_ACCMODE) != O_RDONLY;
    int error = has_fault("stale", path)                 ? ESTALE
                : has_fault("read-only", path) && writes ? EROFS
                : has_fault("unseen", path) && !writes   ? ENOENT
                                                         : 0;
    return error ? (errno = error, -1) : REAL(open64)(path, flags, mode);
}

// "kill" ends the process halfway through the write whose number is FAULT_WRITE.
static ssize_t write_at(int file, const void *bytes, size_t count, off64_t offset) {
    static _Atomic int writes;
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && has_fault("full", path))
        return errno = ENOSPC, -1;
    int is_last = has_fault("kill", path) && ++writes == atoi(getenv("FAULT_WRITE"));
    count /= is_last ? 2 : 1;
    ssize_t written =
        offset < 0 ? REAL(write)(file, bytes, count) : REAL(pwrite64)(file, bytes, count, offset);
    if (is_last)
        raise(SIGKILL);
    return written;
}

ssize_t write(int file, const void *bytes, size_t count) { return write_at(file, bytes, count, -1); }

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    return write_at(file, bytes, count, offset);
}
