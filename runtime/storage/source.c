#include "storage/source.h"

#include "core/url.h"
#include "storage/zip/zip.h"

const stk_source_kind *stk_source_kind_of(const char *name) {
    if (stk_zip_holds(name)) return &stk_zip_source;
    return stk_is_url(name) ? &stk_url_source : &stk_file_source;
}

bool stk_source_open(stk_source *source, const char *name) {
    const stk_source_kind *kind = stk_source_kind_of(name);
    *source = (stk_source){.name = name};
    if (!kind->open(source)) return false;
    source->kind = kind;
    return true;
}

void stk_source_close(stk_source *source) {
    if (source->kind) source->kind->close(source);
    source->kind = NULL;
}

int64_t stk_source_read(stk_source *source, int64_t offset, void *target, size_t size) {
    return source->kind->read(source, offset, target, size);
}

void stk_source_will_read(stk_source *source, int64_t offset, int64_t size) {
    source->kind->will_read(source, offset, size);
}

char *stk_source_identify(const char *name, stk_stamp *stamp) {
    return stk_source_kind_of(name)->identify(name, stamp);
}
