// Moves elements of 1 to 16 bytes between memory and registers, which hold a word of each.
#ifndef EMU_VECTOR_ELEMENTS_H
#define EMU_VECTOR_ELEMENTS_H

#include "spec/lanes_f64.h"

enum { MAX_WORDS = 4 };

typedef uint8_t Vec8 __attribute__((vector_size(VECTOR_LANES)));
typedef uint16_t Vec16 __attribute__((vector_size(2 * VECTOR_LANES)));

INLINE unsigned words_of(unsigned size) {
    return (size + 3) / 4;
}

// Word `index` of one element, zero-extended.
INLINE uint32_t load_word(uintptr_t address, unsigned size, unsigned index) {
    uint32_t word = 0;
    memcpy(&word, (const char *)address + sizeof word * index, size < 4 ? size : 4);
    return word;
}

INLINE void store_word(uintptr_t address, unsigned size, unsigned index, uint32_t word) {
    memcpy((char *)address + sizeof word * index, &word, size < 4 ? size : 4);
}

// GCC widens a vector piecemeal, so the x86 instructions are named.
INLINE Vec load_narrow(const char *from, unsigned size) {
    Vec8 bytes;
    Vec16 halves;
    memcpy(size == 1 ? (void *)&bytes : (void *)&halves, from, (size_t)size * VECTOR_LANES);
#if VECTOR_LANES == 16
    return (Vec)(size == 1 ? _mm512_cvtepu8_epi32((__m128i)bytes)
                           : _mm512_cvtepu16_epi32((__m256i)halves));
#elif VECTOR_LANES == 8
    return (Vec)(size == 1 ? _mm256_cvtepu8_epi32(_mm_set_epi64x(0, (long long)bytes))
                           : _mm256_cvtepu16_epi32((__m128i)halves));
#else
    return size == 1 ? __builtin_convertvector(bytes, Vec) : __builtin_convertvector(halves, Vec);
#endif
}

// A vector's worth of consecutive elements.
INLINE void load_consecutive(uintptr_t address, unsigned size, Vec words[MAX_WORDS]) {
    const char *from = (const char *)address;
    if (size <= 4) {
        words[0] = size == 4 ? vec_load(from) : load_narrow(from, size);
        return;
    }
    Pair first = unzip_words(vec_load(from), vec_load(from + VECTOR_BYTES));
    words[0] = first.low;
    words[1] = first.high;
    if (size == 8)
        return;
    from += 2 * sizeof(Vec);
    Pair second = unzip_words(vec_load(from), vec_load(from + VECTOR_BYTES));
    Pair even = unzip_words(first.low, second.low), odd = unzip_words(first.high, second.high);
    words[0] = even.low;
    words[1] = odd.low;
    words[2] = even.high;
    words[3] = odd.high;
}

INLINE void store_zipped(char *to, Vec low, Vec high) {
    Vec zipped[2];
    zip_words((Pair){low, high}, zipped);
    vec_store(to, zipped[0]);
    vec_store(to + VECTOR_BYTES, zipped[1]);
}

INLINE void store_consecutive(uintptr_t address, unsigned size, const Vec words[MAX_WORDS]) {
    char *to = (char *)address;
    if (size <= 2) {
        Vec16 halves = __builtin_convertvector(words[0], Vec16);
        Vec8 bytes = __builtin_convertvector(halves, Vec8);
        memcpy(to, size == 1 ? (void *)&bytes : (void *)&halves, (size_t)size * VECTOR_LANES);
    } else if (size == 4) {
        vec_store(to, words[0]);
    } else if (size == 8) {
        store_zipped(to, words[0], words[1]);
    } else {
        Vec even[2], odd[2];
        zip_words((Pair){words[0], words[2]}, even);
        zip_words((Pair){words[1], words[3]}, odd);
        store_zipped(to, even[0], odd[0]);
        store_zipped(to + 2 * sizeof(Vec), even[1], odd[1]);
    }
}

#endif
