/* The sum of each row of a contiguous matrix, four columns at a time. */
#include <stdint.h>

void right(float *out, const float *x, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++, x += width) {
        float sum = 0;
        int64_t at = 0;
        for (; at + 4 <= width; at += 4) sum += (x[at] + x[at + 1]) + (x[at + 2] + x[at + 3]);
        for (; at < width; at++) sum += x[at];
        out[row] = sum;
    }
}

/* It reads past the end of a row whose width is no multiple of four. */
void wrong(float *out, const float *x, int64_t rows, int64_t width) {
    for (int64_t row = 0; row < rows; row++, x += width) {
        float sum = 0;
        for (int64_t at = 0; at < width; at += 4) sum += (x[at] + x[at + 1]) + (x[at + 2] + x[at + 3]);
        out[row] = sum;
    }
}
