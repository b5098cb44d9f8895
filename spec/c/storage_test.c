/* The frozen version-1 index cache, and scanning when allocations fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "storage/file.h"
#include "storage/filesystem.h"
#include "storage/index.h"
#include "storage/scan.h"
#include "storage/shards.h"
#include "storage/tar.h"

/* Written from docs/storage.md by a Python script. It must never change. */
static const char FROZEN[] = "spec/fixtures/index.v1";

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

static int64_t index_archives(void) {
    const char *names[] = {"spec/fuzz/seeds/tar/gnu", "spec/fuzz/seeds/tar/pax"};
    stk_strings *paths = stk_strings_new();
    bool ok = paths && stk_strings_append(paths, names[0], strlen(names[0])) &&
              stk_strings_append(paths, names[1], strlen(names[1]));
    stk_shards *shards = ok ? stk_shards_new(paths, NULL) : NULL;
    for (ok = shards; ok && !stk_shards_columns(shards);) ok = stk_shards_advance(shards);
    int64_t count = ok ? stk_shards_columns(shards)->keys->count : -1;
    stk_release(shards);
    stk_release(paths);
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
    (void)state;
    fail_each_allocation(scan_folder);
    fail_each_allocation(index_archives);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_writes_version_1),
        cmocka_unit_test(refuses_any_cut_or_changed_byte),
        cmocka_unit_test(survives_failed_allocations),
    };
    return cmocka_run_group_tests_name("storage", tests, NULL, NULL);
}
