/* Multiplies a few rows of inputs by a 4-bit matrix, as fast as memory delivers it. See int4.py. */

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { GROUP = 64, LANES = 8, MOST_ROWS = 4, LOOK_AHEAD = 8192 };

/* GROUP weights of each of LANES outputs. A weight is code * scale + low.
   Byte 4 * lane + j of codes[i] holds inputs 8i + j (low half) and 8i + 4 + j (high half). */
typedef struct {
    uint8_t codes[GROUP / 8][4 * LANES];
    uint16_t scales[LANES], lows[LANES]; /* bfloat16 */
} Weights;

/* GROUP inputs, each code * scale. */
typedef struct {
    union { int8_t codes[GROUP]; int32_t fours[GROUP / 4]; };
    float scale, sum;
} Inputs;

static inline __m256 widen(const uint16_t *halves) {
    __m256i words = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)halves));
    return _mm256_castsi256_ps(_mm256_slli_epi32(words, 16));
}

/* Smooths, rotates and quantises one group of inputs. */
static void prepare(const float *raw, const float *smoothing, Inputs *group) {
    float values[GROUP], mixed[GROUP], largest = 1e-12f;
    for (int i = 0; i < GROUP; i++) values[i] = raw[i] * smoothing[i] / sqrtf(GROUP);
    for (int round = 1; round < GROUP; round *= 2) { /* the fast Hadamard transform */
        for (int i = 0; i < GROUP / 2; i++) {
            mixed[i] = values[2 * i] + values[2 * i + 1];
            mixed[GROUP / 2 + i] = values[2 * i] - values[2 * i + 1];
        }
        memcpy(values, mixed, sizeof values);
    }
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < GROUP; i++) largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    int sum = 0;
    for (int i = 0; i < GROUP; i++) sum += group->codes[i] = (int)rintf(values[i] * (127 / largest));
    group->scale = largest / 127;
    group->sum = sum * group->scale;
}

/* Each lane's weights times the inputs, added to `total`. */
static inline __m256 accumulate(const Weights *weights, const Inputs *inputs, __m256 total) {
    const __m256i nibble = _mm256_set1_epi8(15), one = _mm256_set1_epi16(1);
    /* Each 16-bit sum takes 16 products of at most 15 * 127, so it cannot overflow. */
    __m256i low = _mm256_setzero_si256(), high = low;
    for (int i = 0; i < GROUP / 8; i++) {
        __m256i both = _mm256_loadu_si256((const __m256i *)weights->codes[i]);
        __m256i first = both & nibble, second = _mm256_srli_epi16(both, 4) & nibble;
        low = _mm256_add_epi16(low, _mm256_maddubs_epi16(first, _mm256_set1_epi32(inputs->fours[2 * i])));
        high = _mm256_add_epi16(high, _mm256_maddubs_epi16(second, _mm256_set1_epi32(inputs->fours[2 * i + 1])));
    }
    __m256 dot = _mm256_cvtepi32_ps(_mm256_add_epi32(_mm256_madd_epi16(low, one), _mm256_madd_epi16(high, one)));
    return total + dot * widen(weights->scales) * inputs->scale + widen(weights->lows) * inputs->sum;
}

void multiply(const float *raw, const float *smoothing, const Weights *matrix, float *products,
              int rows, int groups, int outputs) {
    Inputs inputs[rows * groups];
    for (int i = 0; i < rows * groups; i++) prepare(raw + i * GROUP, smoothing + i % groups * GROUP, inputs + i);

#pragma omp parallel for schedule(guided, 8)
    for (int strip = 0; strip < outputs / LANES; strip++) {
        __m256 totals[MOST_ROWS] = {0};
        for (int group = 0; group < groups; group++) {
            const Weights *weights = matrix + (long)strip * groups + group;
            for (unsigned line = 0; line < sizeof(Weights); line += 64)
                _mm_prefetch((const char *)weights + LOOK_AHEAD + line, _MM_HINT_T0);
            for (int row = 0; row < rows; row++)
                totals[row] = accumulate(weights, inputs + row * groups + group, totals[row]);
        }
        for (int row = 0; row < rows; row++)
            _mm256_storeu_ps(products + (long)row * outputs + strip * LANES, totals[row]);
    }
}
