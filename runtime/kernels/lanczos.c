#include "kernels/lanczos.h"

#include <pthread.h>

#include "kernels/sinc.h"

enum { FEWEST_LOBES = 3, MOST_LOBES = STK_LANCZOS_TAPS / 2 };

static stk_lanczos_row tables[MOST_LOBES - FEWEST_LOBES + 1][STK_LANCZOS_PHASES + 2];

static void fill_tables(void) {
    for (int lobes = FEWEST_LOBES; lobes <= MOST_LOBES; lobes++) {
        for (int phase = 0; phase <= STK_LANCZOS_PHASES; phase++) {
            float *weights = tables[lobes - FEWEST_LOBES][phase], total = 0;
            for (int i = 0; i < 2 * lobes; i++) {
                double distance = fabs((double)phase / STK_LANCZOS_PHASES + lobes - 1 - i);
                total += weights[i] = (float)stk_lanczos(distance, lobes);
            }
            for (int i = 0; i < 2 * lobes; i++) weights[i] /= total;
        }
    }
}

const stk_lanczos_row *stk_lanczos_table(int taps) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    return (const stk_lanczos_row *)tables[taps / 2 - FEWEST_LOBES];
}
