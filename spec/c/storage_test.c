/* Sources, the frozen version-1 index cache, and storage when allocations fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "core/meter.h"
#include "core/pool.h"
#include "storage/filesystem.h"
#include "storage/index.h"
#include "storage/read.h"
#include "storage/scan.h"
#include "storage/shards/shards.h"
#include "storage/source.h"
#include "storage/tar.h"
#include "storage/zip/directory.h"

/* A folder of the test's own, with a file of ten digits and a free name. */
typedef struct {
    char folder[32], digits[64], other[64];
    int free_descriptor;
} scene;

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static void set_modified(const char *path, time_t seconds, long nanoseconds) {
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {seconds, nanoseconds}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static int lowest_free_descriptor(void) {
    int descriptor = open("/", O_RDONLY | O_CLOEXEC);
    close(descriptor);
    return descriptor;
}

static int make_scene(void **state) {
    static scene made;
    made = (scene){"/tmp/stoker-source-XXXXXX", .free_descriptor = lowest_free_descriptor()};
    assert_non_null(mkdtemp(made.folder));
    snprintf(made.digits, sizeof made.digits, "%s/digits", made.folder);
    snprintf(made.other, sizeof made.other, "%s/%%s", made.folder);
    put(made.digits, "0123456789");
    *state = &made;
    return 0;
}

/* Also fails a test that left a descriptor open. */
static int clear_scene(void **state) {
    const scene *here = *state;
    unlink(here->digits);
    unlink(here->other);
    rmdir(here->folder);
    assert_int_equal(lowest_free_descriptor(), here->free_descriptor);
    return 0;
}

static void expect_failure(bool succeeded, stk_error_kind kind, const char *path,
                           const char *cause) {
    assert_false(succeeded);
    assert_int_equal(stk_last_error()->kind, kind);
    assert_string_equal(stk_last_error()->file, path);
    assert_string_equal(stk_last_error()->cause, cause);
}

static void reads_every_range(void **state) {
    const scene *here = *state;
    stk_source source;
    assert_true(stk_source_open(&source, here->digits));
    assert_int_equal(source.size, 10);
    for (int offset = 10; offset >= 0; offset--) {
        for (int size = 0; offset + size <= 10; size++) {
            stk_source_will_read(&source, offset, size);
            stk_buffer *range = stk_read_range(&source, offset, size);
            assert_int_equal(range->size, size);
            for (int i = 0; i < size; i++) assert_int_equal(range->data[i], '0' + offset + i);
            stk_release(range);
        }
    }
    stk_source_close(&source);
}

static void stops_at_the_end(void **state) {
    const scene *here = *state;
    const char *truncated = "truncated: it ended while being read";
    char bytes[] = "-----";
    stk_source source;
    assert_true(stk_source_open(&source, here->digits));
    assert_int_equal(stk_source_read(&source, 7, bytes, 5), 3);
    assert_int_equal(stk_source_read(&source, 10, bytes, 5), 0);
    assert_int_equal(stk_source_read(&source, INT64_C(1) << 32, bytes, 5), 0);
    assert_string_equal(bytes, "789--");
    expect_failure(stk_read_range(&source, 8, 3), STK_BAD_DATA, here->digits, truncated);

    assert_int_equal(stk_source_read(&source, -1, bytes, 5), -EINVAL);
    expect_failure(false, STK_BAD_DATA, here->digits, "cannot read: Invalid argument");

    assert_int_equal(truncate(here->digits, 4), 0);
    expect_failure(stk_read_range(&source, 0, source.size), STK_BAD_DATA, here->digits, truncated);
    stk_source_close(&source);
}

static void expect_refusal(const char *path, const char *cause) {
    stk_source source;
    expect_failure(stk_source_open(&source, path), STK_BAD_DATA, path, cause);
    stk_source_close(&source);
    expect_failure(stk_file_read(path), STK_BAD_DATA, path, cause);
}

static void opens_only_regular_files(void **state) {
    const scene *here = *state;
    expect_refusal(here->folder, "is a folder, not a regular file");
    expect_refusal("/dev/null", "is a device, not a regular file");
    expect_refusal(here->other, "cannot open: No such file or directory");
    assert_int_equal(mkfifo(here->other, 0600), 0);
    expect_refusal(here->other, "is a FIFO, not a regular file");
    unlink(here->other);
    assert_int_equal(symlink(here->other, here->other), 0);
    expect_refusal(here->other, "cannot open: Too many levels of symbolic links");
}

/* The second source takes the descriptor that the first gave up. */
static void closes_only_once(void **state) {
    const scene *here = *state;
    stk_source first, second;
    assert_true(stk_source_open(&first, here->digits));
    stk_source_close(&first);
    assert_true(stk_source_open(&second, here->digits));
    stk_source_close(&first);
    stk_source_close(&(stk_source){.state = second.state});
    assert_int_equal(stk_source_read(&second, 0, (char[1]){0}, 1), 1);
    stk_source_close(&second);
}

static void limits_and_meters_each_read(void **state) {
    const scene *here = *state;
    int64_t limit = stk_limit_get(STK_MAX_FILE_BYTES);
    int64_t calls = stk_meter_of_thread()->calls[STK_STAGE_READ];
    stk_source source;
    assert_true(stk_source_open(&source, here->digits));
    stk_limit_set(STK_MAX_FILE_BYTES, 9);
    stk_buffer *part = stk_read_range(&source, 1, 9), *whole = stk_file_read(here->digits);
    stk_limit_set(STK_MAX_FILE_BYTES, limit);
    assert_non_null(part);
    expect_failure(whole, STK_BAD_DATA, here->digits,
                   "10 bytes is over the max_file_bytes limit of 9");
    assert_int_equal(stk_meter_of_thread()->calls[STK_STAGE_READ], calls + 2);
    stk_release(part);
    stk_source_close(&source);
}

static stk_stamp stamp_at(const char *path) {
    stk_source source;
    assert_true(stk_source_open(&source, path));
    stk_stamp stamp = source.stamp;
    stk_source_close(&source);
    return stamp;
}

/* As docs/storage.md says that version 1 of the index cache stores it. */
static void stamp_is_what_the_file_system_says(void **state) {
    const scene *here = *state;
    set_modified(here->digits, 1700000000, 123456789);
    struct stat status;
    assert_int_equal(stat(here->digits, &status), 0);
    stk_stamp expected = {status.st_ino, 10, 1700000000123456789,
                          status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec};
    stk_stamp opened = stamp_at(here->digits), identified;
    assert_memory_equal(&opened, &expected, sizeof expected);

    assert_int_equal(symlink("digits", here->other), 0);
    char *name = stk_source_identify(here->other, &identified);
    char *real_path = realpath(here->digits, NULL);
    assert_string_equal(name, real_path);
    assert_memory_equal(&identified, &expected, sizeof expected);
    free(name);
    free(real_path);

    unlink(here->digits);
    expect_failure(stk_source_identify(here->other, &identified), STK_BAD_DATA, here->other,
                   "cannot open: No such file or directory");
}

/* Times are set, since two writes may fall within one tick of the file system's clock. */
static void fingerprint_follows_the_contents(void **state) {
    const scene *here = *state;
    set_modified(here->digits, 1000, 0);
    int64_t fingerprint = stk_stamp_fingerprint(stamp_at(here->digits));
    assert_int_equal(chmod(here->digits, 0600), 0);
    assert_int_equal(stk_stamp_fingerprint(stamp_at(here->digits)), fingerprint);

    put(here->digits, "9876543210");
    set_modified(here->digits, 1000, 1);
    assert_int_not_equal(stk_stamp_fingerprint(stamp_at(here->digits)), fingerprint);
    put(here->digits, "0123456789+");
    set_modified(here->digits, 1000, 0);
    assert_int_not_equal(stk_stamp_fingerprint(stamp_at(here->digits)), fingerprint);
}

static void opens_without_allocating(void **state) {
    const scene *here = *state;
    stk_source source;
    stk_fail_allocation_after(0);
    bool worked =
        stk_source_open(&source, here->digits) && stk_source_read(&source, 0, (char[1]){0}, 1) == 1;
    stk_source_close(&source);
    assert_int_equal(stk_fail_allocation_after(-1), 0);
    assert_true(worked);
}

static void reading_survives_failed_allocations(void **state) {
    const scene *here = *state;
    for (int64_t allowed = 0;; allowed++) {
        stk_pool_trim();
        stk_fail_allocation_after(allowed);
        stk_tensor *bytes = stk_tensor_read(here->digits);
        if (stk_fail_allocation_after(-1) >= 0) {
            assert_true(allowed > 0);
            assert_int_equal(bytes->array.shape[0], 10);
            assert_memory_equal(bytes->array.data, "0123456789", 10);
            stk_release(bytes);
            return;
        }
        assert_null(bytes);
        assert_int_equal(stk_last_error()->kind, STK_EXHAUSTED);
    }
}

/* Written from docs/storage.md by a Python script. It must never change. */
static const char FROZEN[] = "spec/releases/0.1.0/stored/index.v1";

static void check_folder_entry(const stk_index_entry *entry) {
    stk_stamp stamp = {2, 4096, 1700000000123456789, 1700000001987654321};
    assert_string_equal(entry->name, "");
    assert_memory_equal(&entry->stamp, &stamp, sizeof stamp);
    const char kinds[] = {STK_ENTRY_FOLDER, STK_ENTRY_LINK, STK_ENTRY_FILE};
    const char *names[] = {"cats", "dogs", "notes.txt"}, *listed = NULL;
    for (size_t i = 0; i < STK_COUNT(names); i++) {
        listed = stk_listing_next(entry->listing, listed);
        assert_int_equal(listed[0], kinds[i]);
        assert_string_equal(listed + 1, names[i]);
    }
    assert_null(stk_listing_next(entry->listing, listed));
}

static void check_archive_entry(const stk_index_entry *entry) {
    stk_tar_member member;
    const char *second = stk_listing_next(entry->listing, stk_listing_next(entry->listing, NULL));
    assert_string_equal(entry->name, "/data/train-000000.tar");
    assert_true(stk_tar_member_parse(second, &member));
    assert_int_equal(member.offset, 9663677440);
    assert_int_equal(member.size, 1);
    assert_string_equal(member.name, "a/1 b.cls");
}

static void reads_and_writes_version_1(void **state) {
    (void)state;
    stk_buffer *frozen = stk_file_read(FROZEN);
    assert_non_null(frozen);
    size_t count = 0;
    stk_index_entry *entries =
        stk_index_file_parse((stk_bytes){frozen->data, frozen->size}, &count);
    assert_int_equal(count, 3);
    check_folder_entry(&entries[0]);
    check_archive_entry(&entries[1]);
    assert_null(stk_listing_next(entries[2].listing, NULL));

    char path[] = "/tmp/stoker-index-XXXXXX";
    close(mkstemp(path));
    assert_true(stk_index_file_write(path, entries, count));
    stk_buffer *written = stk_file_read(path);
    unlink(path);
    assert_int_equal(written->size, frozen->size);
    assert_memory_equal(written->data, frozen->data, frozen->size);
    stk_release(written);
    free(entries);
    stk_release(frozen);
}

static void refuses_any_cut_or_changed_byte(void **state) {
    (void)state;
    stk_buffer *file = stk_file_read(FROZEN);
    for (size_t at = 0, count; at < file->size; at++) {
        assert_null(stk_index_file_parse((stk_bytes){file->data, at}, &count));
        file->data[at] ^= 1;
        assert_null(stk_index_file_parse((stk_bytes){file->data, file->size}, &count));
        file->data[at] ^= 1;
    }
    stk_release(file);
}

/* Both give how many things they found, or -1. */
static int64_t scan_folder(void) {
    stk_scan *scan = stk_scan_new("spec/fuzz", NULL);
    stk_strings *paths = stk_strings_new();
    bool ok = scan && paths;
    while (ok && !stk_scan_is_done(scan)) ok = stk_scan_advance(scan);
    ok = ok && stk_scan_append_paths(scan, 1, NULL, paths);
    int64_t count = ok ? paths->count : -1;
    stk_release(paths);
    stk_release(scan);
    return count;
}

/* Takes over the work, which may be NULL. */
static bool finish(stk_indexing *work) {
    bool ok = work != NULL;
    while (ok && !stk_indexing_is_done(work)) ok = stk_indexing_advance(work);
    stk_release(work);
    return ok;
}

/* The bytes in all the members, or -1. */
static int64_t read_samples(stk_shards *shards) {
    int64_t bytes = 0;
    for (int64_t i = 0; bytes >= 0 && i < (int64_t)stk_shards_count(shards); i++) {
        stk_shard_sample *sample = stk_shards_sample(shards, i);
        stk_tensor *member = sample ? stk_shard_read(sample, 0) : NULL;
        bytes = member ? bytes + member->array.shape[0] : -1;
        stk_release(member);
        stk_release(sample);
    }
    return bytes;
}

static const char *manifest_path;

static int64_t read_through_manifest(stk_strings *paths) {
    stk_manifest *manifest = stk_manifest_open(manifest_path, NULL);
    stk_shards *shards = manifest ? stk_shards_new(paths) : NULL;
    if (shards) stk_shards_describe(shards, 0, manifest, 0);
    bool ok = shards && finish(stk_indexing_for_cache(shards, NULL));
    int64_t bytes = ok ? read_samples(shards) : -1;
    stk_release(shards);
    stk_release(manifest);
    return bytes;
}

static int64_t index_archives(void) {
    const char *names[] = {"spec/fuzz/seeds/tar/gnu", "spec/fuzz/seeds/tar/pax"};
    stk_strings *paths = stk_strings_new();
    bool ok = paths && stk_strings_append(paths, names[0], strlen(names[0])) &&
              stk_strings_append(paths, names[1], strlen(names[1]));
    stk_shards *shards = ok ? stk_shards_new(paths) : NULL;
    ok = shards && finish(stk_indexing_for_manifest(shards, manifest_path, paths));
    int64_t bytes = ok ? read_through_manifest(paths) : -1;
    stk_release(shards);
    stk_release(paths);
    return bytes;
}

static int64_t read_zip_directory(void) {
    stk_zip_directory *directory = stk_zip_directory_read("spec/fuzz/seeds/zip/zip64");
    int64_t count = directory ? directory->count : -1;
    stk_release(directory);
    return count;
}

static void fail_each_allocation(int64_t (*work)(void)) {
    int64_t expected = work();
    assert_true(expected > 0);
    for (int64_t allowed = 0;; allowed++) {
        stk_fail_allocation_after(allowed);
        int64_t found = work();
        bool injected = stk_fail_allocation_after(-1) < 0;
        assert_int_equal(found, injected ? -1 : expected);
        if (!injected) return;
        assert_int_equal(stk_last_error()->kind, STK_EXHAUSTED);
    }
}

static void survives_failed_allocations(void **state) {
    manifest_path = ((const scene *)*state)->other;
    fail_each_allocation(scan_folder);
    fail_each_allocation(index_archives);
    fail_each_allocation(read_zip_directory);
}

#define IN_A_SCENE(test) cmocka_unit_test_setup_teardown(test, make_scene, clear_scene)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_SCENE(reads_every_range),
        IN_A_SCENE(stops_at_the_end),
        IN_A_SCENE(opens_only_regular_files),
        IN_A_SCENE(closes_only_once),
        IN_A_SCENE(limits_and_meters_each_read),
        IN_A_SCENE(stamp_is_what_the_file_system_says),
        IN_A_SCENE(fingerprint_follows_the_contents),
        IN_A_SCENE(opens_without_allocating),
        IN_A_SCENE(reading_survives_failed_allocations),
        cmocka_unit_test(reads_and_writes_version_1),
        cmocka_unit_test(refuses_any_cut_or_changed_byte),
        IN_A_SCENE(survives_failed_allocations),
    };
    return cmocka_run_group_tests_name("storage", tests, NULL, NULL);
}
