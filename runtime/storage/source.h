/* A source is a named run of bytes that can be read in any order. Every byte of a dataset comes
 * through one, so no reader knows where its bytes are stored. Most readers want storage/read.h,
 * which adds buffers, the limit on size and the meter.
 *
 * One thread at a time may use a source. Failures name it. */
#ifndef STK_STORAGE_SOURCE_H
#define STK_STORAGE_SOURCE_H

#include "storage/filesystem.h"
#include "storage/stamp.h"

/* The caller provides the memory, so that opening need not allocate. Zeroed, it is closed. */
typedef struct stk_source {
    const char *name;
    int64_t size;    /* When it was opened. */
    stk_stamp stamp; /* Likewise. */

    const struct stk_source_kind *kind; /* NULL while closed. */
    intptr_t state;                     /* Only the kind knows what it means. */
} stk_source;

/* `name` must last as long as the source. After a failure the source is closed. */
bool stk_source_open(stk_source *source, const char *name);

/* Accepts a closed source. */
void stk_source_close(stk_source *source);

/* Reads up to `size` bytes from `offset`, and gives their count, which is 0 only at or past the end
 * or if none were asked for. A failure is recorded, and gives the nearest errno code, negated. */
int64_t stk_source_read(stk_source *source, int64_t offset, void *target, size_t size);

/* Hints that a range is about to be read. A size of 0 means the rest. */
void stk_source_will_read(stk_source *source, int64_t offset, int64_t size);

/* What a cache needs to know a source by, at less cost than opening it: its stamp, and the name
 * that it has however it is reached. That name is to be given to free(). NULL on failure. */
char *stk_source_identify(const char *name, stk_stamp *stamp);

/* One way of storing bytes. Each operation keeps the contract of the function above. */
typedef struct stk_source_kind {
    /* Given `name`, sets `size`, `stamp` and `state`. After a failure it holds nothing. */
    bool (*open)(stk_source *source);
    void (*close)(stk_source *source);
    int64_t (*read)(stk_source *source, int64_t offset, void *target, size_t size);
    /* Optional, for storage/read.h: opens and reads at once. It is short where the source ends. */
    stk_buffer *(*read_part)(const char *name, int64_t offset, int64_t size, stk_stamp *stamp);
    void (*will_read)(stk_source *source, int64_t offset, int64_t size);
    char *(*identify)(const char *name, stk_stamp *stamp);
    stk_path_kind (*examine)(const char *name);
    /* As stk_folder_list_all, but in any order. */
    stk_strings *(*list)(const char *name);
} stk_source_kind;

/* The one place that decides what a name means. */
const stk_source_kind *stk_source_kind_of(const char *name);

/* Regular local files. Anything else in a file's place is refused without blocking. */
extern const stk_source_kind stk_file_source;

/* Objects at http://, https:// and s3:// URLs. */
extern const stk_source_kind stk_url_source;

/* The files and folders in zip archives, which may be of either kind above. */
extern const stk_source_kind stk_zip_source;

#endif
