#include "farm/blobs/disk_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/support/suite.h"

enum { MODELS = 6, WRITERS = 4 };

typedef struct {
    DiskCache cache;
    Blob *blobs[MODELS];
} Shelf;

// With room for three models and a half.
static Shelf shelf_new(void) {
    Shelf shelf;
    for (int i = 0; i < MODELS; i++) {
        Model *model = model_synthetic(4, (uint64_t)i);
        shelf.blobs[i] = blob_of_model(model);
        model_release(model);
    }
    size_t size = blob_bytes(shelf.blobs[0]).left;
    shelf.cache = disk_cache_at(scratch_path("a/cache"), size * 7 / 2);
    return shelf;
}

static void shelf_free(Shelf *shelf) {
    for (int i = 0; i < MODELS; i++)
        blob_release(shelf->blobs[i]);
}

static void store(const Shelf *shelf, int model) {
    Error error;
    ASSERT_OK(disk_cache_store(&shelf->cache, shelf->blobs[model], &error));
}

static bool loads(const Shelf *shelf, int model) {
    Blob *loaded = disk_cache_load(&shelf->cache, blob_hash(shelf->blobs[model]));
    ck_assert(!loaded || hash_equal(blob_hash(loaded), blob_hash(shelf->blobs[model])));
    blob_release(loaded);
    return loaded != NULL;
}

static Path path_of(const Shelf *shelf, int model, const char *ending) {
    return path_format("%s/%s%s", shelf->cache.folder.text,
                       hash_text(blob_hash(shelf->blobs[model])).text, ending);
}

START_TEST(the_least_recently_used_goes_first) {
    Error error;
    Shelf shelf = shelf_new();
    for (int i = 0; i < 3; i++)
        store(&shelf, i);
    Path abandoned = path_of(&shelf, 5, ".partial.oldest"),
         busy = path_of(&shelf, 5, ".partial.newest");
    Path foreign = path_format("%s/notes", shelf.cache.folder.text);
    ASSERT_OK(file_write(abandoned.text, "x", 1, &error) && file_write(busy.text, "x", 1, &error) &&
              file_write(foreign.text, "x", 1, &error));
    ck_assert_int_eq(utimensat(AT_FDCWD, abandoned.text, (struct timespec[2]){0}, 0), 0);
    ck_assert_int_eq(utimensat(AT_FDCWD, foreign.text, (struct timespec[2]){0}, 0), 0);
    ck_assert(loads(&shelf, 0));
    store(&shelf, 3);
    ck_assert(loads(&shelf, 0) && !loads(&shelf, 1) && loads(&shelf, 2) && loads(&shelf, 3));
    ck_assert(!path_exists(abandoned.text) && path_exists(busy.text) && path_exists(foreign.text));

    shelf.cache.limit = 10;
    ASSERT_FAILS(disk_cache_store(&shelf.cache, shelf.blobs[4], &error), ERROR_INPUT, "limit");
    shelf_free(&shelf);
}
END_TEST

START_TEST(a_wrong_file_is_not_believed_and_is_replaced) {
    Error error;
    Shelf shelf = shelf_new();
    Reader other = blob_bytes(shelf.blobs[1]);
    ASSERT_OK(folder_make(shelf.cache.folder.text, &error));
    Path path = path_of(&shelf, 0, "");
    if (_i == 3)
        ck_assert_int_eq(mkfifo(path.text, 0600), 0);
    else
        ASSERT_OK(file_write(path.text, other.data, other.left * (size_t)_i / 2, &error));
    ck_assert(!loads(&shelf, 0));
    store(&shelf, 0);
    ck_assert(loads(&shelf, 0));
    shelf_free(&shelf);
}
END_TEST

START_TEST(any_blob_is_kept_and_evicted_but_no_file_of_another_program) {
    Error error;
    DiskCache cache = disk_cache_at(scratch_path("cache"), 100);
    const char *text = (const char *[]){"", "ab", "plain text", "FFBLFFBL", "FFNN only"}[_i];
    Blob *blob = blob_of_bytes(text, strlen(text));
    Blob *large = blob_of_bytes((char[96]){0}, 96);
    Path foreign = path_format("%s/%s", cache.folder.text, hash_text(hash_of("theirs", 6)).text);
    ASSERT_OK(disk_cache_store(&cache, blob, &error) &&
              file_write(foreign.text, "theirs", 6, &error));
    Blob *loaded = disk_cache_load(&cache, blob_hash(blob));
    ck_assert(loaded && blob_bytes(loaded).left == strlen(text));
    ck_assert_mem_eq(blob_bytes(loaded).data, text, strlen(text));
    ASSERT_OK(disk_cache_store(&cache, large, &error));
    ck_assert(!disk_cache_load(&cache, blob_hash(blob)) && path_exists(foreign.text));
    blob_release(loaded);
    blob_release(large);
    blob_release(blob);
}
END_TEST

static void *churn(void *shelf) {
    for (int i = 0; i < 5 * MODELS; i++)
        if (!loads(shelf, i % MODELS))
            store(shelf, i % MODELS);
    return NULL;
}

START_TEST(workers_share_a_folder_within_its_bound) {
    Shelf shelf = shelf_new();
    pthread_t threads[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, churn, &shelf), 0);
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    glob_t files;
    ck_assert_int_eq(glob(path_format("%s/*", shelf.cache.folder.text).text, 0, NULL, &files), 0);
    size_t intact = 0;
    for (int i = 0; i < MODELS; i++)
        intact += loads(&shelf, i);
    ck_assert(intact == files.gl_pathc && intact <= 3);
    globfree(&files);
    shelf_free(&shelf);
}
END_TEST

START_TEST(the_folder_follows_the_environment) {
    setenv("HOME", "/home/ann", 1);
    setenv("XDG_CACHE_HOME", "/fast", 1);
    DiskCache cache = disk_cache_at(NULL, 1);
    ck_assert_str_eq(cache.folder.text, "/fast/flipfarm/weights");
    setenv("XDG_CACHE_HOME", "", 1);
    cache = disk_cache_at(NULL, 1);
    ck_assert_str_eq(cache.folder.text, "/home/ann/.cache/flipfarm/weights");
    unsetenv("HOME");
    cache = disk_cache_at(NULL, 1);
    ck_assert_str_eq(cache.folder.text, "");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_least_recently_used_goes_first);
    tcase_add_loop_test(tests, a_wrong_file_is_not_believed_and_is_replaced, 0, 4);
    tcase_add_loop_test(tests, any_blob_is_kept_and_evicted_but_no_file_of_another_program, 0, 5);
    tcase_add_test(tests, workers_share_a_folder_within_its_bound);
    tcase_add_test(tests, the_folder_follows_the_environment);
}
