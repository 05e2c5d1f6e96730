/* Multiplies rows of inputs by a 4-bit matrix, with AVX2. See int4.py. */

#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* A tile of STRIPS * LANES outputs by TILE_ROWS rows just fits the registers. */
enum { GROUP = 64, LANES = 8, STRIPS = 2, TILE_ROWS = 4, LOOK_AHEAD = 4096 };

/* GROUP weights of each of LANES outputs. A weight is code * scale + low.
   Byte 4 * lane + j of codes[i] holds inputs 8i + j (low half) and 8i + 4 + j (high half). */
typedef struct {
    uint8_t codes[GROUP / 8][4 * LANES];
    uint16_t scales[LANES], lows[LANES]; /* bfloat16 */
} Weights;

/* The same, ready to multiply. A weight is (code - 8) * scale + middle. */
typedef struct {
    __m256i codes[GROUP / 4];
    __m256 scales, middles;
} Unpacked;

/* GROUP inputs, each code * scale. */
typedef struct {
    union { int8_t codes[GROUP]; int32_t fours[GROUP / 4]; };
    float scale, sum;
    union { int16_t offsets[2]; int32_t both_offsets; }; /* -8 times the codes that go into each 16-bit sum */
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
    int sum = 0, odd = 0;
    for (int i = 0; i < GROUP; i++) {
        int code = (int)rintf(values[i] * (127 / largest));
        group->codes[i] = code, sum += code, odd += i & 2 ? code : 0;
    }
    group->scale = largest / 127;
    group->sum = sum * group->scale;
    group->offsets[0] = -8 * (sum - odd), group->offsets[1] = -8 * odd;
}

static inline void unpack(const Weights *weights, Unpacked *unpacked) {
    const __m256i nibble = _mm256_set1_epi8(15);
    for (unsigned line = 0; line < sizeof(Weights); line += 64)
        _mm_prefetch((const char *)weights + LOOK_AHEAD + line, _MM_HINT_T0);
    for (int i = 0; i < GROUP / 8; i++) {
        __m256i both = _mm256_loadu_si256((const __m256i *)weights->codes[i]);
        unpacked->codes[2 * i] = both & nibble;
        unpacked->codes[2 * i + 1] = _mm256_srli_epi16(both, 4) & nibble;
    }
    unpacked->scales = widen(weights->scales);
    unpacked->middles = widen(weights->lows) + 8 * unpacked->scales;
}

/* Adds one group's products to a tile of totals. A 16-bit sum may wrap on the way, but with its offset it
   ends as 32 products of at most 8 * 127, which fits. */
static inline __attribute__((always_inline)) void
accumulate(const Unpacked *weights, const Inputs *inputs, __m256 totals[][STRIPS], const int rows) {
    __m256i sums[TILE_ROWS][STRIPS];
    for (int row = 0; row < rows; row++)
        for (int strip = 0; strip < STRIPS; strip++)
            sums[row][strip] = _mm256_set1_epi32(inputs[row].both_offsets);
#pragma GCC unroll 2
    for (int i = 0; i < GROUP / 4; i++)
        for (int row = 0; row < rows; row++) {
            __m256i four = _mm256_set1_epi32(inputs[row].fours[i]);
            for (int strip = 0; strip < STRIPS; strip++) {
                __m256i pairs = _mm256_maddubs_epi16(weights[strip].codes[i], four);
                sums[row][strip] = _mm256_add_epi16(sums[row][strip], pairs);
                __asm__("" : "+x"(sums[row][strip])); /* or the compiler reorders the sums, and spills */
            }
        }
    for (int row = 0; row < rows; row++)
        for (int strip = 0; strip < STRIPS; strip++) {
            __m256 dot = _mm256_cvtepi32_ps(_mm256_madd_epi16(sums[row][strip], _mm256_set1_epi16(1)));
            __m256 total = _mm256_fmadd_ps(weights[strip].middles, _mm256_set1_ps(inputs[row].sum), totals[row][strip]);
            totals[row][strip] = _mm256_fmadd_ps(dot, weights[strip].scales * inputs[row].scale, total);
        }
}

/* `inputs` is working room for groups * rows. */
void multiply(const float *raw, const float *smoothing, const Weights *matrix, Inputs *inputs, float *products,
              int rows, int groups, int outputs) {
#pragma omp parallel for if (rows > TILE_ROWS)
    for (int group = 0; group < groups; group++)
        for (int row = 0; row < rows; row++)
            prepare(raw + (row * groups + group) * GROUP, smoothing + group * GROUP, inputs + group * rows + row);

#pragma omp parallel for schedule(guided, 4)
    for (int first = 0; first < outputs / LANES; first += STRIPS) {
        __m256 totals[rows][STRIPS];
        memset(totals, 0, sizeof totals);
        for (int group = 0; group < groups; group++) {
            Unpacked weights[STRIPS];
            for (int strip = 0; strip < STRIPS; strip++)
                unpack(matrix + (long)first * groups + group * STRIPS + strip, weights + strip);
            int row = 0;
            for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
                accumulate(weights, inputs + group * rows + row, totals + row, TILE_ROWS);
            for (; row < rows; row++) accumulate(weights, inputs + group * rows + row, totals + row, 1);
        }
        for (int row = 0; row < rows; row++)
            memcpy(products + (long)row * outputs + first * LANES, totals[row], sizeof totals[row]);
    }
}
