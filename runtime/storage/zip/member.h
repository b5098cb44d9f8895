/* Reading one member of a zip archive. One thread at a time may use a member. */
#ifndef STK_STORAGE_ZIP_MEMBER_H
#define STK_STORAGE_ZIP_MEMBER_H

#include "core/buffer.h"
#include "storage/zip/places.h"

/* Fails for a member that is encrypted, or packed in a way that cannot be read. */
bool stk_zip_member_check(const stk_zip_entry *entry);

/* Where the data begins, counted from the header, of which the fixed part is given; or -1. */
int64_t stk_zip_member_data_offset(const stk_zip_entry *entry, const uint8_t *header);

/* Fails unless this is the checksum of the member's contents. */
bool stk_zip_member_check_crc(const stk_zip_entry *entry, uint32_t crc);

/* Fails unless this is the stamp of the archive whose directory the place has. */
bool stk_zip_member_check_stamp(const stk_zip_place *place, stk_stamp stamp);

/* All of its contents, checked, in one read of the archive and within the limit on file size. */
stk_buffer *stk_zip_member_read(const stk_zip_place *place);

#endif
