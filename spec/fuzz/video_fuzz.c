/* Our index and seeking, on whatever packets FFmpeg finds in the bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/limits.h"
#include "video/video.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_limit_set(STK_MAX_PIXELS, 1 << 16);
    int descriptor = memfd_create("video", 0);
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size) abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);

    stk_video *video = stk_video_open(path);
    if (video) {
        int64_t numbers[] = {video->count / 2, video->count - 1, 0, 0, video->count / 3};
        for (size_t i = 0; i < STK_COUNT(numbers); i++)
            stk_release(stk_video_read(video, numbers[i]));
    }
    stk_release(video);
    close(descriptor);
    return 0;
}
