/* The floor under the ImageNet training recipe: libjpeg-turbo decoding only each random crop, from
 * memory, and doing nothing with the pixels.
 *
 * usage: decode_crops THREADS SECONDS FOLDER */
#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <jpeglib.h>

enum { MOST_THREADS = 1024, ROWS_AT_ONCE = 16 };

typedef struct {
    unsigned char *bytes;
    size_t size;
} photo;

typedef struct {
    JDIMENSION x, y, width, height;
} box;

typedef struct {
    photo *photos;
    size_t photo_count;
    double deadline;
    atomic_size_t tickets, decoded;
} work;

static double now(void) {
    struct timespec instant;
    clock_gettime(CLOCK_MONOTONIC, &instant);
    return (double)instant.tv_sec + (double)instant.tv_nsec / 1e9;
}

static void require(int condition, const char *what) {
    if (condition) return;
    perror(what);
    exit(EXIT_FAILURE);
}

static photo read_photo(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, path);
    photo result = {.size = (size_t)ftell(file)};
    result.bytes = malloc(result.size);
    rewind(file);
    require(result.bytes && fread(result.bytes, 1, result.size, file) == result.size, path);
    fclose(file);
    return result;
}

/* RandomResizedCrop's draw. The rare image that no try fits gives its centre square. */
static box draw_crop(JDIMENSION width, JDIMENSION height, unsigned short random[3]) {
    for (int attempt = 0; attempt < 10; attempt++) {
        double area = (0.08 + 0.92 * erand48(random)) * width * height;
        double ratio = pow(4.0 / 3, 2 * erand48(random) - 1);
        box crop = {.width = lround(sqrt(area * ratio)), .height = lround(sqrt(area / ratio))};
        if (crop.width < 1 || crop.width > width || crop.height < 1 || crop.height > height)
            continue;
        crop.x = erand48(random) * (width - crop.width + 1);
        crop.y = erand48(random) * (height - crop.height + 1);
        return crop;
    }
    JDIMENSION side = width < height ? width : height;
    return (box){(width - side) / 2, (height - side) / 2, side, side};
}

static void decode_crop(struct jpeg_decompress_struct *decoder, photo file,
                        unsigned short random[3]) {
    jpeg_mem_src(decoder, file.bytes, file.size);
    jpeg_read_header(decoder, TRUE);
    jpeg_start_decompress(decoder);
    box crop = draw_crop(decoder->output_width, decoder->output_height, random);
    jpeg_crop_scanline(decoder, &crop.x, &crop.width);
    JSAMPARRAY rows = decoder->mem->alloc_sarray(
        (j_common_ptr)decoder, JPOOL_IMAGE, crop.width * decoder->output_components, ROWS_AT_ONCE);
    jpeg_skip_scanlines(decoder, crop.y);
    for (JDIMENSION left = crop.height; left > 0;)
        left -= jpeg_read_scanlines(decoder, rows, left < ROWS_AT_ONCE ? left : ROWS_AT_ONCE);
    jpeg_abort_decompress(decoder);
}

static void *decode_until_deadline(void *argument) {
    work *shared = argument;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    size_t ticket = atomic_fetch_add(&shared->tickets, 1);
    unsigned short random[3] = {0x330E, (unsigned short)ticket, 1};
    /* Every file is decoded at least once, however short the time. */
    while (ticket < shared->photo_count || now() < shared->deadline) {
        decode_crop(&decoder, shared->photos[ticket % shared->photo_count], random);
        atomic_fetch_add(&shared->decoded, 1);
        ticket = atomic_fetch_add(&shared->tickets, 1);
    }
    jpeg_destroy_decompress(&decoder);
    return NULL;
}

int main(int argc, char **argv) {
    long thread_count = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MOST_THREADS) {
        fputs("usage: decode_crops THREADS SECONDS FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    glob_t found;
    require(chdir(argv[3]) == 0 && glob("*/*.jpg", 0, NULL, &found) == 0, argv[3]);
    work shared = {.photos = calloc(found.gl_pathc, sizeof(photo)), .photo_count = found.gl_pathc};
    require(shared.photos != NULL, "calloc");
    for (size_t i = 0; i < found.gl_pathc; i++) shared.photos[i] = read_photo(found.gl_pathv[i]);

    pthread_t threads[MOST_THREADS];
    double start = now();
    shared.deadline = start + strtod(argv[2], NULL);
    for (long i = 0; i < thread_count; i++)
        require(pthread_create(&threads[i], NULL, decode_until_deadline, &shared) == 0, "thread");
    for (long i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
    printf("figure rate %.9g\n", (double)shared.decoded / (now() - start));

    for (size_t i = 0; i < found.gl_pathc; i++) free(shared.photos[i].bytes);
    free(shared.photos);
    globfree(&found);
    return EXIT_SUCCESS;
}
