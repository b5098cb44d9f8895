/* Batches and tensors. They refer to no Lua state, so they outlive their loader and may go to any
 * thread. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

_Static_assert(STOKER_UINT8 == (int)STK_UINT8 && STOKER_FLOAT16 == (int)STK_FLOAT16 &&
                   STOKER_FLOAT64 + 1 == (int)STK_DTYPE_COUNT,
               "the public element types are the runtime's");

typedef struct {
    stoker_tensor public;
    atomic_long holders;
    stk_tensor *tensor;
    stk_runtime runtime;
} held_tensor;

typedef struct {
    stoker_batch public;
    const stoker_field **by_name; /* Those that are tensors. A list gives thousands. */
    size_t tensor_count;
} indexed_batch;

static void *allocate(lua_State *lua, size_t count, size_t item_size) {
    void *memory = calloc(STK_MAX(count, 1), item_size);
    if (memory) return memory;
    luaL_error(lua, "out of memory");
    __builtin_unreachable();
}

/* Takes over the reference to `tensor`. */
static const stoker_tensor *hold(held_tensor *held, stk_tensor *tensor,
                                 const stk_runtime *runtime) {
    held->tensor = tensor;
    held->runtime = *runtime;
    atomic_init(&held->holders, 1);
    const stk_array *array = &held->tensor->array;
    held->public = (stoker_tensor){.data = array->data,
                                   .dtype = (stoker_dtype)array->dtype,
                                   .dims = array->dims,
                                   .shape = array->shape,
                                   .strides = array->strides,
                                   .read_only = held->tensor->buffer->read_only};
    return &held->public;
}

/* These read a member of the table on top of the stack. */

static int64_t integer_member(lua_State *lua, const char *key) {
    lua_getfield(lua, -1, key);
    int64_t value = (int64_t)lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return value;
}

static const char *text_member(lua_State *lua, const char *key, size_t *length) {
    lua_getfield(lua, -1, key);
    size_t size = 0;
    const char *text = lua_tolstring(lua, -1, &size);
    char *copy = text ? memcpy(allocate(lua, size + 1, 1), text, size) : NULL;
    lua_pop(lua, 1);
    if (length) *length = size;
    return copy;
}

static const stoker_tensor *tensor_member(lua_State *lua, const char *key,
                                          const stk_runtime *runtime) {
    lua_getfield(lua, -1, key);
    stk_tensor *const *pointer = lua_topointer(lua, -1); /* To the contents of an FFI value. */
    lua_pop(lua, 1);
    if (!pointer) return NULL;
    held_tensor *held = allocate(lua, 1, sizeof *held);
    return hold(held, runtime->retain(*pointer), runtime);
}

static void read_samples(lua_State *lua, stoker_batch *batch) {
    lua_getfield(lua, -1, "indices");
    lua_getfield(lua, -2, "repeated");
    size_t count = batch->sample_count = lua_objlen(lua, -2);
    int64_t *indices = allocate(lua, count, sizeof *indices);
    batch->indices = indices;
    bool *repeated = allocate(lua, count, sizeof *repeated);
    batch->repeated = repeated;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -2, (int)i + 1);
        lua_rawgeti(lua, -2, (int)i + 1);
        indices[i] = (int64_t)lua_tonumber(lua, -2);
        repeated[i] = lua_toboolean(lua, -1);
        lua_pop(lua, 2);
    }
    lua_pop(lua, 2);
}

static void read_fields(lua_State *lua, const stk_runtime *runtime, stoker_batch *batch) {
    lua_getfield(lua, -1, "fields");
    size_t count = lua_objlen(lua, -1);
    stoker_field *fields = allocate(lua, count, sizeof *fields);
    batch->fields = fields;
    batch->field_count = count;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, (int)i + 1);
        fields[i].name = text_member(lua, "name", NULL);
        fields[i].text = text_member(lua, "text", &fields[i].text_length);
        fields[i].tensor = tensor_member(lua, "tensor", runtime);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

/* Fields of one name keep their order. */
static int compare_fields(const void *a, const void *b) {
    const stoker_field *first = *(const stoker_field *const *)a,
                       *second = *(const stoker_field *const *)b;
    int order = strcmp(first->name, second->name);
    return order ? order : (first > second) - (first < second);
}

static void index_tensors(lua_State *lua, indexed_batch *self) {
    const stoker_batch *batch = &self->public;
    self->by_name = allocate(lua, batch->field_count, sizeof(stoker_field *));
    for (size_t i = 0; i < batch->field_count; i++)
        if (batch->fields[i].tensor) self->by_name[self->tensor_count++] = &batch->fields[i];
    qsort(self->by_name, self->tensor_count, sizeof(stoker_field *), compare_fields);
}

static const stoker_tensor *find_tensor(const indexed_batch *self, const char *name) {
    size_t low = 0;
    for (size_t high = self->tensor_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(self->by_name[middle]->name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found = low < self->tensor_count && strcmp(self->by_name[low]->name, name) == 0;
    return found ? self->by_name[low]->tensor : NULL;
}

void stk_embed_read_batch(lua_State *lua, const stk_runtime *runtime, stoker_batch **batch) {
    stoker_batch *self = *batch = allocate(lua, 1, sizeof(indexed_batch));
    self->number = integer_member(lua, "number");
    self->epoch = integer_member(lua, "epoch");
    self->json = text_member(lua, "json", NULL);
    read_samples(lua, self);
    read_fields(lua, runtime, self);
    index_tensors(lua, (indexed_batch *)self);
}

void stoker_batch_release(stoker_batch *batch) {
    if (!batch) return;
    for (size_t i = 0; i < batch->field_count; i++) {
        free((void *)batch->fields[i].name);
        free((void *)batch->fields[i].text);
        stoker_tensor_release(batch->fields[i].tensor);
    }
    free(((indexed_batch *)batch)->by_name);
    free((void *)batch->fields);
    free((void *)batch->indices);
    free((void *)batch->repeated);
    free((void *)batch->json);
    free(batch);
}

const stoker_tensor *stoker_batch_tensor(const stoker_batch *batch, const char *name) {
    const stoker_tensor *tensor =
        batch && name ? find_tensor((const indexed_batch *)batch, name) : NULL;
    if (!tensor) stk_embed_fail("the batch has no tensor named \"%s\"", name ? name : "");
    return tensor;
}

void stoker_tensor_retain(const stoker_tensor *tensor) {
    if (tensor) atomic_fetch_add(&((held_tensor *)tensor)->holders, 1);
}

void stoker_tensor_release(const stoker_tensor *tensor) {
    held_tensor *held = (held_tensor *)tensor;
    if (!held || atomic_fetch_sub(&held->holders, 1) > 1) return;
    held->runtime.release(held->tensor);
    free(held);
}

const stoker_tensor *stoker_tensor_copy(const stoker_tensor *tensor) {
    const held_tensor *original = (const held_tensor *)tensor;
    held_tensor *held = original ? malloc(sizeof *held) : NULL;
    stk_tensor *copy = held ? original->runtime.clone(original->tensor) : NULL;
    if (copy) return hold(held, copy, &original->runtime);
    free(held);
    stk_embed_fail("%s", original ? "out of memory" : "the tensor is NULL");
    return NULL;
}

static void *export_tensor(const stoker_tensor *tensor, bool versioned) {
    const held_tensor *held = (const held_tensor *)tensor;
    if (!held) {
        stk_embed_fail("the tensor is NULL");
        return NULL;
    }
    void *managed = versioned ? (void *)held->runtime.to_dlpack_versioned(held->tensor)
                              : (void *)held->runtime.to_dlpack(held->tensor);
    if (!managed) stk_embed_fail("%s", held->runtime.last_error()->cause);
    return managed;
}

struct DLManagedTensor *stoker_tensor_to_dlpack(const stoker_tensor *tensor) {
    return export_tensor(tensor, false);
}

struct DLManagedTensorVersioned *stoker_tensor_to_dlpack_versioned(const stoker_tensor *tensor) {
    return export_tensor(tensor, true);
}
