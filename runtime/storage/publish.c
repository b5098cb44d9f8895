#include "storage/publish.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/error.h"

static void sync_file(int folder, const char *name) {
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    fsync(file);
    close(file);
}

/* Some file systems cannot wait for the disk, which is no reason to fail. */
static bool move_under_notice(int from, int to, const char *notice, const stk_strings *names) {
    sync_file(from, notice);
    if (renameat(from, notice, to, notice) != 0) return false;
    fsync(to);
    for (int64_t i = 0; i < names->count; i++) {
        const char *name = stk_strings_text(names, i);
        if (renameat(from, name, to, name) != 0) return false;
    }
    fsync(to);
    return unlinkat(to, notice, 0) == 0;
}

static int open_folder(const char *path) { return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

bool stk_files_publish(const char *from, const char *to, const char *notice,
                       const stk_strings *names) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int source = open_folder(from), target = source >= 0 ? open_folder(to) : -1;
    bool moved = (target >= 0 && move_under_notice(source, target, notice, names)) ||
                 stk_fail_errno("move the files into place", to);
    if (source >= 0) close(source);
    if (target >= 0) close(target);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return moved;
}
