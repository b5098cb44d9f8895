/* One page of the answer to S3's ListObjectsV2. */
#ifndef STK_STORAGE_REMOTE_LISTING_PAGE_H
#define STK_STORAGE_REMOTE_LISTING_PAGE_H

#include "storage/stamp.h"

typedef struct {
    char *key; /* With its prefix. A folder's ends in a slash. */
    stk_stamp stamp;
} stk_listed;

typedef struct {
    stk_listed *items;
    size_t count, capacity;
    char *token; /* What asks for the next page, or NULL after the last. */
} stk_listing_page;

/* The page is to be cleared even if this fails. */
bool stk_listing_page_parse(stk_bytes xml, stk_listing_page *page);
void stk_listing_page_clear(stk_listing_page *page);

#endif
