/* What each line does when it is written to an empty file of probes: its errno, its entry in
 * error_log, the list of probes, and the format of the event t/e. Or give it a file of lines. */
#include "probes.h"

#define K "kprobe_events "
#define U "uprobe_events "
#define D "dynamic_events "
#define READ K "p:t/e vfs_read "
#define OPEN K "p:t/e do_sys_openat2 "
#define EXE "/proc/self/exe"
#define USER U "p:t/e " EXE ":16 "
#define X16 "xxxxxxxxxxxxxxxx"
#define DEEP(value) "+0(+0(+0(+0(" value "))))"

static const char *const lines[] = {
    /* The first word */
    K "p vfs_read", K "r vfs_read", K "r7 vfs_read", K "r0x10:t/ vfs_read", K "p:t.e vfs_read",
    K "p:a-b/c vfs_read", K "pizza:t/e vfs_read", K "p", K "x vfs_read", K "p3 vfs_read",
    K "r0 vfs_read", K "r2x:t/e vfs_read", K "r4097 vfs_read", K "p: vfs_read", K "p:/e vfs_read",
    K "p:1t/e vfs_read", K "p:t/1e vfs_read", K "p:t/e-f vfs_read", K "p:" X16 X16 X16 X16 " vfs_read",
    K "p:" X16 X16 X16 X16 "/e vfs_read", K "p:syscalls/sys_enter_read vfs_read",

    /* Spaces, comments and several lines */
    K "", K "# p vfs_read", K " \tp:a  vfs_read\t%di\r\n", K "p:a vfs_read #$oops",
    K "p:a vfs_read\n\np:b nowhere\np:c vfs_read",

    /* The place */
    K "p:a vfs_read+0", K "p:a vfs_read%return", K "p vfs_read%return", K "p vfs_read%ret",
    K "p no_such_function", K "p vfs_read+x", K "p vfs_read-1", K "r vfs_read+32", K "p 0",
    K "p:a no_module:function", K "p " EXE ":16", K "p __x64_sys_getpid", K "p:a do_exit",

    /* Values */
    READ "%di %r15 %orig_ax %flags", READ "$stack $stack0 $stack2048 $comm $COMM",
    READ "$arg1 a=$arg7", READ "$arg7", READ "\\1 \\-1 \\0x10:u8 \\\"text\"", READ "@0x1000 @vfs_write @vfs_write+8",
    READ "+8(%di) -8(+u0x10($stack1))", K "r:t/e vfs_read $retval $arg3", READ "%rdi", READ "%",
    READ "$retval", READ "$stack2049", READ "$stackx", READ "$arg0", READ "$arg", READ "$other",
    READ "@", READ "@12x", READ "@+4", READ "@no_such_symbol", READ "\\", READ "\\x",
    READ "\\99999999999999999999", READ "\\\"open", READ "+8", READ "+x(%di)", READ "+8(%di",
    READ "+u8(%none)", READ "+0($comm)", READ "+0(\\\"text\")", READ "&1",
    READ DEEP(DEEP(DEEP("+0(%di)"))), READ DEEP(DEEP(DEEP("+0(+0(+0(%di)))"))),

    /* Names */
    READ "a=%di %si b=%dx", READ "=%di", READ "1a=%di", READ "a=", READ "a=%di a=%si",
    READ "arg2=%di %si", READ "common_pid=%di", READ "__probe_ip=%di", READ X16 X16 "=%di",
    READ X16 X16 "x=%di", READ "a=@" X16 X16 X16 X16,

    /* Types */
    READ "%di:u8 %di:s16 %di:x32 %di:u64 %di:char", READ "%di:symbol %di:symstr",
    READ "+0(%di):string +0(%di):ustring +u0(%di):string", READ "+0(%di):b3@2/16",
    READ "+0(%di):x16[3] +0(%di):string[2]", READ "name=$arg1:%pD %si:%pd", READ "%none:%pd", READ "$arg1:%pD %none",
    READ "%di:u7", READ "%di:",
    READ "%di:string", READ "$comm:u8", READ "+u0(%di):symstr", READ "%di:u8[2]", READ "+0(%di):u8[",
    READ "+0(%di):u8[2]x", READ "+0(%di):u8[0]", READ "+0(%di):u8[65]", READ "%di:b0@0/8",
    READ "%di:b5@4/8", READ "%di:b1@0/7",
    READ "@1:u64[64] @1:u64[64] @1:u64[64] @1:u64[64] @1:u64[64] @1:u64[64] @1:u8",

    /* Parameters by name */
    OPEN "dfd filename:ustring how->flags", OPEN "$arg*", OPEN "$arg2 $arg1:u8",
    K "r:t/e do_sys_openat2 $retval dfd", K "p:t/e __x64_sys_lseek regs->di $arg1", OPEN "$arg4",
    OPEN "$arg* $arg*", OPEN "a=$arg*", OPEN "nothing", OPEN "how->nothing", OPEN "how-flags",
    OPEN "how.flags", OPEN "dfd->flags", OPEN "dfd:string", READ "count", READ "$arg*",
    K "p:t/e vfs_write count", K "p:t/e do_exit $arg*", K "r:t/e do_exit $retval",

    /* Several probes of one event */
    READ "a=%di\np:t/e vfs_write a=%si", READ "\np:t/e vfs_read", READ "\nr:t/e vfs_write",
    READ "a=%di\np:t/e vfs_write b=%di", READ "a=%di\np:t/e vfs_write a=%di:u8",
    READ "a=%di\np:t/e vfs_write", D "p:t/e vfs_read\np:t/e " EXE ":16",

    /* Removal */
    READ "\n-:t/e", READ "\n-:e", READ "\n-:t/", READ "\n-:u/e", READ "\n-:", READ "\n-e",
    K "p:a vfs_read\np:a vfs_write\n-:a vfs_read", K "p:a vfs_read b=%di\n-:a vfs_read b=%si",
    K "p:a vfs_read\n!p:a", D "p:a vfs_read\n!p:a", U "p:a " EXE ":16\n-:a " EXE ":0x0000000000000010",

    /* uprobes */
    U "p " EXE ":0x10", U "r " EXE ":16", U "p:t/e " EXE ":16%return $retval", U "p:a " EXE ":16(32)",
    USER "%di @+8 @0x1000 $stack9999 $comm +0(%si):string", U "p vfs_read", U "p " EXE, U "p " EXE ":x",
    U "p " EXE ":1x", U "p /no/such:16", U "p /proc:16", U "p " EXE ":16(", U "p " EXE ":16(x)",
    U "p " EXE ":16(2)x", U "p " EXE ":16%ret", U "p:a " EXE ":16(2)\np:b " EXE ":16(4)", USER "$retval",
    USER "$arg1", USER "@name", USER "@+x", USER "%di:symbol", USER "name",
    D "p:a vfs_read\nr:b " EXE ":16", D "p /no/such:16", D "p nowhere", D "x y",
};

static void say_each(const char *label, char *text)
{
    for (char *line; (line = strsep(&text, "\n")) && *line;)
        say("%s%s", label, line[0] == '[' ? strchr(line, ']') + 2 : line);
}

static void answer(const char *row)
{
    char *text = strdup(row);
    const char *file = strsep(&text, " ");
    printf("%s < ", file);
    for (const char *c = text; *c; c++)
        printf(*c == '\n' ? "\\n" : *c == '\r' ? "\\r" : "%c", *c);
    say("%s", "");
    if (write_file(file, O_APPEND, text))
        say_result("  refused", -1);
    say_each("  ", read_file(TRACING "error_log"));
    say_each("  listed: ", read_file(TRACING "dynamic_events"));

    char *fields = strstr(read_file(TRACING "events/t/e/format"), "\n\n");
    if (fields) {
        char *print = strstr(fields, "print fmt");
        say_each("  ", fields + 2);
        say_each("  ", print);
    }
    must(write_file("dynamic_events", O_TRUNC, ""));
    must(write_file("error_log", O_TRUNC, ""));
}

int main(int argc, char **argv)
{
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    must(write_file("error_log", O_TRUNC, ""));
    for (char row[8192]; file && fscanf(file, "%8191[^\n] ", row) == 1;)
        answer(row);
    for (size_t i = 0; !file && i < LENGTH(lines); i++)
        answer(lines[i]);
}
