/* Pascal VOC annotation files. Only objects directly under the root count, and only their own
 * names and boxes: a `part` has others. */
#ifndef STK_PARSERS_VOC_H
#define STK_PARSERS_VOC_H

#include "core/strings.h"
#include "core/tensor.h"

typedef enum {
    STK_VOC_XMIN,
    STK_VOC_YMIN,
    STK_VOC_XMAX,
    STK_VOC_YMAX,
    STK_VOC_DIFFICULT,
    STK_VOC_LINE,
    STK_VOC_COLUMNS
} stk_voc_column;

/* The caller owns the names and the objects after a success. */
typedef struct {
    int width, height;   /* 0 where the file does not say. */
    char filename[1024]; /* Empty where the file does not say. */
    stk_strings *names;
    stk_tensor *objects; /* Flat float64, STK_VOC_COLUMNS for each name. */
} stk_voc;

STK_API bool stk_voc_read(const char *path, stk_voc *voc);

/* The same, from text in memory. */
bool stk_voc_parse(stk_bytes text, stk_voc *voc);

#endif
