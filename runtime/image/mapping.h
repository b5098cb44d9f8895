/* Where perspective matrices and displacement fields take points. */
#ifndef STK_IMAGE_MAPPING_H
#define STK_IMAGE_MAPPING_H

#include "image/node.h"

typedef struct {
    double x, y;
} stk_point;

static inline stk_point stk_project(const double matrix[9], double x, double y) {
    double scale = 1 / (matrix[6] * x + (matrix[7] * y + matrix[8]));
    return (stk_point){(matrix[0] * x + (matrix[1] * y + matrix[2])) * scale,
                       (matrix[3] * x + (matrix[4] * y + matrix[5])) * scale};
}

/* Fails unless `field` has two float channels of this size. */
bool stk_require_field(const stk_image *field, int width, int height);

/* As stk_field_land, for a field that is held whole. */
stk_point stk_field_landing(const stk_node *field, stk_point source);

#endif
