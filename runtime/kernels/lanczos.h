/* The weights of Lanczos warps, as a table. Sines would cost several times the rest of a warp. */
#ifndef STK_KERNELS_LANCZOS_H
#define STK_KERNELS_LANCZOS_H

enum { STK_LANCZOS_TAPS = 8, STK_LANCZOS_PHASES = 256 };

/* Bytes are weighed down their columns in whole numbers, of which this one stands for 1. */
#define STK_LANCZOS_UNIT 16384.0F

/* Taps that a narrower filter lacks weigh 0. */
typedef float stk_lanczos_row[STK_LANCZOS_TAPS];

/* For 6 or 8 taps, a row at each of the even steps from one pixel to the next, both included, and
 * one to spare. Weights interpolated between rows are within 0.00001 of the true ones. */
const stk_lanczos_row *stk_lanczos_table(int taps);

#endif
