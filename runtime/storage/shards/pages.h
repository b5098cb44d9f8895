/* A manifest's bytes, read in small pieces and kept out of the process's own memory unless they are
 * few. A local file is read where it is, so ranks share it in the kernel's page cache. A remote one
 * is fetched a page at a time into a sparse mirror in the index cache, which ranks share likewise.
 * Nothing is mapped, since a mapped file that shrinks would kill the process.
 *
 * A counted object, which any thread may read. */
#ifndef STK_STORAGE_PAGES_H
#define STK_STORAGE_PAGES_H

#include "core/buffer.h"

/* A page is fetched with the start of the next, so that a small piece never needs two. */
enum { STK_PAGE_BYTES = 32 * 1024, STK_PAGE_OVERLAP = 1024 };

typedef struct stk_pages stk_pages;

/* Without a `cache_folder`, a mirror is a temporary file. */
stk_pages *stk_pages_open(const char *name, const char *cache_folder);

/* These take over the descriptor, and memory from malloc(), even if they fail. The file may grow.
 */
stk_pages *stk_pages_of_descriptor(const char *name, int descriptor);
stk_pages *stk_pages_of_memory(const char *name, uint8_t *data, size_t size);

const char *stk_pages_name(const stk_pages *pages);
int64_t stk_pages_size(const stk_pages *pages);

/* Whether a read may have to ask a server. */
bool stk_pages_are_remote(const stk_pages *pages);

/* Both give zeros for bytes past the end. Peeking never asks a server, and gives whatever the
 * mirror has. So a reader peeks, and reads only if its checksum then fails: that needs no record of
 * which pages are there, and no lock. */
typedef bool (*stk_pages_reader)(stk_pages *pages, int64_t offset, void *target, size_t size);
bool stk_pages_peek(stk_pages *pages, int64_t offset, void *target, size_t size);
bool stk_pages_read(stk_pages *pages, int64_t offset, void *target, size_t size);

/* Records that a checksum has failed, as an error that on_error does not pass over. */
bool stk_pages_fail_damaged(const stk_pages *pages);

#endif
