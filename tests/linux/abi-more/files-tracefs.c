/* Finding tracefs and sysfs, and reading them as folders. */
#include "abi.h"
#include <dirent.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#define EVENTS "/sys/kernel/tracing/events"

static void say_file(const char *label, int folder, const char *path)
{
    char text[32] = "";
    int fd = openat(folder, path, O_RDONLY);
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        say_result(label, -1);
    else
        say("%s: %.*s", label, (int)strcspn(text, "\n"), text);
    close(fd);
}

int main(void)
{
    struct statfs system;
    struct stat status;
    must(statfs("/sys/kernel/tracing", &system));
    say("tracefs magic: %#lx", (long)system.f_type);
    must(stat(EVENTS "/syscalls/", &status));
    say_yes("a system is a folder", S_ISDIR(status.st_mode));
    say_file("software type", AT_FDCWD, "/sys/bus/event_source/devices/software/type");
    say_file("tracepoint type", AT_FDCWD, "/sys/bus//event_source/./devices/tracepoint/type");
    say_file("max stack", AT_FDCWD, "/proc/sys/kernel/perf_event_max_stack");
    say_file("a file as a folder", AT_FDCWD, EVENTS "/syscalls/sys_enter_lseek/id/x");
    say_file("a folder as a file", AT_FDCWD, EVENTS "/syscalls");
    say_result("access", access(EVENTS "/syscalls/sys_enter_lseek/format", R_OK));
    say_result("access to nothing", access(EVENTS "/nothing", F_OK));

    DIR *folder = opendir(EVENTS "/syscalls");
    int found = 0;
    for (int pass = 0; pass < 2; pass++, rewinddir(folder))
        for (struct dirent *entry; (entry = readdir(folder));)
            found += entry->d_type == DT_DIR && strstr(entry->d_name, "_lseek");
    say("lseek's folders, in two passes: %d", found);
    say_file("from the folder", dirfd(folder), "sys_exit_lseek/format");
    say_file("up and out of it", dirfd(folder), "../../../../../proc/sys/kernel/ostype");
    say_file("from the host's folder", must(open("/sys/kernel", O_PATH)), "tracing/events/syscalls/sys_exit_read/format");

    char path[128];
    must(chdir(EVENTS));
    say("working directory: %s", getcwd(path, sizeof path));
    say_file("from there", AT_FDCWD, "syscalls/sys_enter_write/format");
    must(chdir("../../../../proc"));
    say("working directory: %s", getcwd(path, sizeof path));
    say_file("from there", AT_FDCWD, "sys/kernel/ostype");
}
