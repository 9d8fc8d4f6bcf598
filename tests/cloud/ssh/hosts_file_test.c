#include "cloud/ssh/hosts_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/support/suite.h"

typedef struct {
    HostsFile *file;
    const char *path;
    double now;
    Buffer log, listed;
} Rig;

static void keep_line(void *log, const char *line) {
    buffer_printf(log, "%s\n", line);
}

static const char *save(const char *name, const char *text) {
    return scratch_file(name, text, strlen(text));
}

static Rig rig_open(const char *path) {
    Error error;
    Rig rig = {hosts_file_open(path, NULL, &error), .path = path};
    ASSERT_OK(rig.file);
    return rig;
}

static void rig_close(Rig *rig) {
    hosts_file_close(rig->file);
    buffer_free(&rig->log);
    buffer_free(&rig->listed);
}

// The addresses in force after so many seconds of polling, each followed by a space.
static const char *after(Rig *rig, int seconds) {
    for (int poll = 0; poll < 4 * seconds; poll++)
        hosts_file_poll(rig->file, rig->now += 0.25, (Log){keep_line, &rig->log});
    buffer_clear(&rig->listed);
    TextList addresses = hosts_file_addresses(rig->file);
    for (size_t i = 0; i < addresses.count; i++)
        buffer_printf(&rig->listed, "%s ", addresses.items[i]);
    return buffer_text(&rig->listed);
}

#define EXPECT(seconds, listed) ck_assert_str_eq(after(&rig, seconds), listed)

START_TEST(a_save_in_steps_counts_as_one) {
    Rig rig = rig_open(save("hosts", "a\nb\n"));
    unlink(rig.path);
    ck_assert(!hosts_file_poll(rig.file, 0, (Log){keep_line, &rig.log}));
    save("hosts", "");
    EXPECT(4, "a b ");
    save("hosts", "b\nbox1");
    EXPECT(2, "a b ");
    save("hosts", "b\nbox12?thr");
    EXPECT(2, "a b ");
    save("hosts", "b\nbox12?threads=2\n");
    EXPECT(1, "b box12?threads=2 ");
    ck_assert_str_eq(buffer_text(&rig.log), "");
    rig_close(&rig);
}
END_TEST

START_TEST(an_open_last_line_and_an_empty_file_count_if_they_last) {
    Rig rig = rig_open(save("hosts", "a"));
    save("hosts", "b\na");
    EXPECT(1, "b a ");
    save("hosts", "b\nc");
    EXPECT(4, "b c ");
    save("hosts", "# b\n");
    EXPECT(6, "");
    ck_assert(strstr(buffer_text(&rig.log), "now lists no host"));
    save("hosts", "b\n");
    EXPECT(1, "b ");
    rig_close(&rig);
}
END_TEST

START_TEST(a_bad_file_gets_one_warning_and_changes_nothing) {
    static const char *const CAUSES[] = {"hosts:2: threads", "No such file", "directory", "a pipe"};
    Rig rig = rig_open(save("hosts", "a\n"));
    unlink(rig.path);
    if (_i == 0)
        save("hosts", "b\nc?threads=0\n");
    else if (_i > 1)
        ck_assert_int_eq(_i == 2 ? mkdir(rig.path, 0700) : mkfifo(rig.path, 0600), 0);
    EXPECT(20, "a ");
    const char *log = buffer_text(&rig.log);
    ck_assert_msg(strstr(log, CAUSES[_i]) && !strchr(log, '\n')[1], "%s", log);
    remove(rig.path);
    save("hosts", "b\n");
    EXPECT(1, "b ");
    ck_assert(strstr(buffer_text(&rig.log), "can be used again"));
    rig_close(&rig);
}
END_TEST

// As Kubernetes updates a ConfigMap.
START_TEST(a_link_is_followed_anew) {
    const char *data = scratch_path("data"), *next = scratch_path("next");
    ck_assert(symlink(save("old", "a\n"), data) == 0 && symlink(data, scratch_path("hosts")) == 0);
    Rig rig = rig_open(scratch_path("hosts"));
    ck_assert(symlink(save("new", "b\n"), next) == 0 && rename(next, data) == 0);
    EXPECT(1, "b ");
    rig_close(&rig);
}
END_TEST

START_TEST(a_pipe_is_read_once) {
    int ends[2];
    ck_assert(pipe(ends) == 0 && write(ends[1], "a\n", 2) == 2 && close(ends[1]) == 0);
    Path path = path_format("/dev/fd/%d", ends[0]);
    Rig rig = rig_open(path.text);
    EXPECT(20, "a ");
    ck_assert_str_eq(buffer_text(&rig.log), "");
    rig_close(&rig);
    close(ends[0]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_save_in_steps_counts_as_one);
    tcase_add_test(tests, an_open_last_line_and_an_empty_file_count_if_they_last);
    tcase_add_loop_test(tests, a_bad_file_gets_one_warning_and_changes_nothing, 0, 4);
    tcase_add_test(tests, a_link_is_followed_anew);
    tcase_add_test(tests, a_pipe_is_read_once);
}
