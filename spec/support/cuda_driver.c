/* A stand-in for libcuda.so.1, with two devices. A copy stays in flight until the test ends it or
 * someone waits for its device, and only then does it read its source.
 *
 * It keeps the driver's rules that we rely on, and counts each breach as a fault. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Its users find these functions by name, so there is no header. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { DEVICES = 2, MOST = 4096, INVALID = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, NOT_READY = 600 };

typedef struct {
    bool active;
    int given, done;
    struct {
        void *target;
        const void *source;
        size_t size;
    } copies[MOST];
} device;

typedef struct {
    device *device;
    int given;
} event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device devices[DEVICES];
static event events[MOST];
static struct {
    const char *start;
    size_t size;
} ranges[MOST];
static _Thread_local device *current;
static _Atomic bool is_capturing;

struct {
    _Atomic int faults, events, registrations, locked, waits;
} mock_counts;

static int fault(void) {
    mock_counts.faults++;
    return INVALID;
}

/* A stream capture is spoilt by what any thread does in its context, as by cuCtxRecordEvent. */
void mock_set_capturing(bool capturing) { is_capturing = capturing; }

static bool mode_is(const char *name) {
    const char *mode = getenv("MOCK_CUDA");
    return mode && strcmp(mode, name) == 0;
}

int mock_is_locked(const char *memory, size_t size) {
    pthread_mutex_lock(&lock);
    bool found = false;
    for (int i = 0; i < MOST && !found; i++)
        found = ranges[i].start && memory >= ranges[i].start &&
                memory + size <= ranges[i].start + ranges[i].size;
    pthread_mutex_unlock(&lock);
    return found;
}

int mock_is_active(int ordinal) { return devices[ordinal].active; }

void mock_copy_later(int ordinal, void *target, const void *source, size_t size) {
    pthread_mutex_lock(&lock);
    device *self = &devices[ordinal];
    self->active = true;
    self->copies[self->given].target = target;
    self->copies[self->given].source = source;
    self->copies[self->given++].size = size;
    pthread_mutex_unlock(&lock);
}

void mock_finish_copies(int ordinal) {
    pthread_mutex_lock(&lock);
    for (device *self = &devices[ordinal]; self->done < self->given; self->done++) {
        memcpy(self->copies[self->done].target, self->copies[self->done].source,
               self->copies[self->done].size);
    }
    pthread_mutex_unlock(&lock);
}

int cuInit(unsigned flags) { return mode_is("no device") ? NO_DEVICE : (int)flags; }

int cuDeviceGetCount(int *count) {
    *count = DEVICES;
    return 0;
}

int cuDeviceGet(int *handle, int ordinal) {
    *handle = ordinal;
    return 0;
}

int cuDevicePrimaryCtxGetState(int handle, unsigned *flags, int *active) {
    pthread_mutex_lock(&lock);
    *flags = 0;
    *active = devices[handle].active;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int handle) {
    pthread_mutex_lock(&lock);
    devices[handle].active = true;
    *context = &devices[handle];
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuCtxPushCurrent_v2(void *context) {
    if (current || !context || is_capturing) return fault();
    current = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context) {
    *context = current;
    current = NULL;
    return *context ? 0 : fault();
}

int cuCtxSynchronize(void) {
    if (!current) return fault();
    mock_counts.waits++;
    mock_finish_copies((int)(current - devices));
    return 0;
}

int cuMemHostRegister_v2(const char *memory, size_t size, unsigned flags) {
    if (!current || flags != 1 || mock_is_locked(memory, 1)) return fault();
    if (mode_is("no memory")) return OUT_OF_MEMORY;
    pthread_mutex_lock(&lock);
    int place = mock_counts.registrations++ % MOST;
    ranges[place].start = memory;
    ranges[place].size = size;
    mock_counts.locked++;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuMemHostUnregister(const char *memory) {
    if (!current || !mock_is_locked(memory, 1)) return fault();
    pthread_mutex_lock(&lock);
    for (int i = 0; i < MOST; i++) {
        if (ranges[i].start == memory) ranges[i].start = NULL;
    }
    mock_counts.locked--;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuEventCreate(event **made, unsigned flags) {
    if (!current || flags != 2) return fault();
    *made = &events[mock_counts.events++];
    (*made)->device = current;
    return 0;
}

int cuCtxRecordEvent(device *context, event *recorded) {
    if (recorded->device != context || is_capturing) return fault();
    if (mode_is("no fences")) return INVALID;
    pthread_mutex_lock(&lock);
    recorded->given = context->given;
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuEventQuery(const event *queried) {
    pthread_mutex_lock(&lock);
    bool passed = queried->device->done >= queried->given;
    pthread_mutex_unlock(&lock);
    return passed ? 0 : NOT_READY;
}
