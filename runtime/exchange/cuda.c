#include "exchange/cuda.h"

#include <dlfcn.h>
#include <string.h>

#include "core/error.h"

enum { MOST_DEVICES = 64, REGISTER_PORTABLE = 1, EVENT_WITHOUT_TIMING = 2 };

/* Each returns 0 on success. */
static struct {
    int (*init)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int ordinal);
    int (*context_state)(int device, unsigned *flags, int *active);
    int (*retain_context)(void **context, int device);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*synchronize)(void);
    int (*register_memory)(void *memory, size_t size, unsigned flags);
    int (*unregister_memory)(void *memory);
    int (*create_event)(void **event, unsigned flags);
    int (*query_event)(void *event);
    int (*record_context)(void *context, void *event); /* May be NULL. */
} driver;

typedef struct {
    int handle;
    void *context; /* The primary one, which frameworks share. Retained for good once in use. */
    void *fence;
} device;

static device devices[MOST_DEVICES];
static int device_count;
static const device *home; /* Whose context locks pages. Set once the driver is open. */

static bool check(int result, const char *action) {
    return result == 0 || stk_fail(STK_EXHAUSTED, "cannot %s (CUDA error %d)", action, result);
}

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address || stk_fail(STK_EXHAUSTED, "the CUDA driver lacks %s", name);
}

static bool load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) return stk_fail(STK_EXHAUSTED, "the CUDA driver, libcuda.so.1, was not found");
    (void)find(library, "cuCtxRecordEvent", &driver.record_context);
    return find(library, "cuInit", &driver.init) &&
           find(library, "cuDeviceGetCount", &driver.count_devices) &&
           find(library, "cuDeviceGet", &driver.get_device) &&
           find(library, "cuDevicePrimaryCtxGetState", &driver.context_state) &&
           find(library, "cuDevicePrimaryCtxRetain", &driver.retain_context) &&
           find(library, "cuCtxPushCurrent_v2", &driver.push_context) &&
           find(library, "cuCtxPopCurrent_v2", &driver.pop_context) &&
           find(library, "cuCtxSynchronize", &driver.synchronize) &&
           find(library, "cuMemHostRegister_v2", &driver.register_memory) &&
           find(library, "cuMemHostUnregister", &driver.unregister_memory) &&
           find(library, "cuEventCreate", &driver.create_event) &&
           find(library, "cuEventQuery", &driver.query_event);
}

static bool start(device *self) {
    return self->context ||
           check(driver.retain_context(&self->context, self->handle), "start a device");
}

/* Starting a device takes hundreds of its megabytes, so those that nobody uses are left alone. */
static bool is_in_use(const device *self) {
    unsigned flags = 0;
    int active = 0;
    return self->context || (driver.context_state(self->handle, &flags, &active) == 0 && active);
}

static bool enter(const device *self) {
    return check(driver.push_context(self->context), "enter a device's context");
}

static bool leave(bool result) {
    void *context = NULL;
    driver.pop_context(&context);
    return result;
}

static bool on_each_device_in_use(bool (*act)(device *self)) {
    for (device *each = devices; each < devices + device_count; each++) {
        if (is_in_use(each) && !(start(each) && enter(each) && leave(act(each)))) return false;
    }
    return true;
}

bool stk_cuda_open(int preferred_device) {
    if (home) return true;
    if (!load_driver() || !check(driver.init(0), "start the CUDA driver") ||
        !check(driver.count_devices(&device_count), "count devices"))
        return false;
    device_count = STK_MIN(device_count, MOST_DEVICES);
    if (device_count < 1) return stk_fail(STK_EXHAUSTED, "the CUDA driver has no device");
    device *chosen = &devices[preferred_device % device_count];
    for (int i = 0; i < device_count; i++) {
        if (!check(driver.get_device(&devices[i].handle, i), "find a device")) return false;
        if (is_in_use(&devices[i])) chosen = &devices[i];
    }
    if (!start(chosen)) return false;
    home = chosen;
    return true;
}

bool stk_cuda_lock_pages(void *memory, size_t size) {
    return enter(home) && leave(check(driver.register_memory(memory, size, REGISTER_PORTABLE),
                                      "page-lock a batch for pin_memory"));
}

void stk_cuda_unlock_pages(void *memory) {
    if (enter(home)) leave(driver.unregister_memory(memory) == 0);
}

static bool set_fence(device *self) {
    return (self->fence ||
            check(driver.create_event(&self->fence, EVENT_WITHOUT_TIMING), "make an event")) &&
           check(driver.record_context(self->context, self->fence), "record an event");
}

bool stk_cuda_set_fence(void) {
    if (!driver.record_context) return stk_fail(STK_EXHAUSTED, "the CUDA driver is too old");
    return on_each_device_in_use(set_fence);
}

static bool is_past_fence(device *self) {
    return !self->fence || driver.query_event(self->fence) == 0;
}

bool stk_cuda_fence_is_passed(void) { return on_each_device_in_use(is_past_fence); }

static bool wait_for(device *self) {
    (void)self;
    return check(driver.synchronize(), "wait for a device");
}

bool stk_cuda_wait(void) { return on_each_device_in_use(wait_for); }
