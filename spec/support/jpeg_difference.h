/* Holds the region decoder to libjpeg-turbo, for the C test and the fuzzer. */
#ifndef STK_SPEC_JPEG_DIFFERENCE_H
#define STK_SPEC_JPEG_DIFFERENCE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "formats/picture.h"
#include "kernels/cpu.h"
#include "kernels/kernels.h"

static inline int draw(uint64_t *state, int count) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (int)((*state >> 33) % (uint64_t)count);
}

/* One in six is the whole picture. */
static inline stk_rect draw_region(uint64_t *state, const stk_picture *picture) {
    if (draw(state, 6) == 0) return (stk_rect){0, 0, picture->width, picture->height};
    stk_rect region = {.x = draw(state, picture->width)};
    region.y = draw(state, picture->height);
    region.width = 1 + draw(state, picture->width - region.x);
    region.height = 1 + draw(state, picture->height - region.y);
    return region;
}

typedef enum { LIBJPEG, PLAIN_KERNELS, BEST_KERNELS } decoder_choice;

static inline void choose_decoder(decoder_choice choice) {
    stk_kernels_init(&stk_kernel, choice == PLAIN_KERNELS ? 0 : stk_cpu_features());
    stk_kernel.jpeg.quicker_from = choice == LIBJPEG ? SIZE_MAX : 0;
}

/* Pixels, or else the words of a refusal. The caller frees them. */
typedef struct {
    uint8_t *data;
    size_t size;
    bool decoded;
} answer;

/* The planes are exactly sized, so that a write outside the region is seen. */
static inline answer decode_with(decoder_choice choice, stk_decoding job) {
    choose_decoder(choice);
    ptrdiff_t plane_size = (ptrdiff_t)job.region.width * job.region.height;
    size_t size = (size_t)plane_size * (size_t)job.picture->channels;
    job.out = (stk_planes){malloc(size), job.region.width, plane_size};
    if (stk_picture_decode(&job)) return (answer){job.out.data, size, true};
    free(job.out.data);
    const char *cause = stk_last_error()->cause;
    return (answer){(uint8_t *)strdup(cause), strlen(cause), false};
}

static inline bool gives(answer expected, decoder_choice choice, stk_decoding job) {
    answer got = decode_with(choice, job);
    bool is_same = got.decoded == expected.decoded && got.size == expected.size &&
                   memcmp(got.data, expected.data, got.size) == 0;
    free(got.data);
    return is_same;
}

/* Whether each of several regions gets libjpeg-turbo's pixels or its refusal: without marks, and
 * with those that the regions before it left. */
static inline bool agrees_with_libjpeg(const stk_picture *picture, stk_bytes file, int visits,
                                       uint64_t *state) {
    stk_marks *marks = stk_marks_new(1 << 16);
    bool agrees = true;
    for (; agrees && visits > 0; visits--) {
        stk_decoding job = {picture, file, 1, draw_region(state, picture), .name = "a.jpg"};
        answer expected = decode_with(LIBJPEG, job);
        agrees = gives(expected, draw(state, 4) ? BEST_KERNELS : PLAIN_KERNELS, job);
        job.marks = marks;
        agrees = agrees && gives(expected, draw(state, 4) ? BEST_KERNELS : PLAIN_KERNELS, job);
        free(expected.data);
    }
    stk_release(marks);
    return agrees;
}

/* Decodes with marks that are noise. The pixels mean nothing, but a sanitizer must not object.
 * Returns whether any of that noise was there to be used. */
static inline bool decode_with_wrong_marks(const stk_picture *picture, stk_bytes file,
                                           uint64_t *state) {
    stk_decoding job = {picture, file, 1, .marks = stk_marks_new(1 << 20), .name = "a.jpg"};
    for (int unit_height = 8; unit_height <= 16; unit_height += 8) {
        int count = (picture->height + unit_height - 1) / unit_height * 2;
        stk_file_marks found = stk_marks_find(job.marks, job.name, file, count, 1);
        for (int i = 0; i < found.count; i++) {
            uint64_t bit = (uint64_t)draw(state, draw(state, 4) ? 9 * (int)file.size : 1 << 28);
            found.marks[i] = bit << 36 | *state >> 28;
        }
    }
    stk_marks_usage before, after;
    stk_marks_measure(job.marks, &before);
    job.region = draw_region(state, picture);
    free(decode_with(BEST_KERNELS, job).data);
    stk_marks_measure(job.marks, &after);
    stk_release(job.marks);
    return after.hits > before.hits;
}

#endif
