// PortableHex's functions for CPUs with AVX2.
#pragma once

#include <immintrin.h>

#include "trace/json/hex.h"

#define RIPWALK_AVX2 gnu::target("avx2,bmi,bmi2,lzcnt")

namespace ripwalk::trace {

struct Avx2Hex {
  // Every CPU with these two has the other extensions of RIPWALK_AVX2.
  static bool is_supported() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  }

  [[RIPWALK_AVX2]] static char* number(char* out, uint64_t value) {
    const uint64_t zero_digits = _lzcnt_u64(value | 1) / 4;
    const __m128i bytes =
        _mm_cvtsi64_si128(static_cast<int64_t>(__builtin_bswap64(value << 4 * zero_digits)));
    const __m128i nibbles =
        _mm_and_si128(_mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes), _mm_set1_epi8(0xf));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_shuffle_epi8(digits(), nibbles));
    return out + (16 - zero_digits);
  }

  [[RIPWALK_AVX2]] static char* bytes(char* out, std::span<const uint8_t> bytes) {
    for (; bytes.size() >= 16; bytes = bytes.subspan(16), out += 32) {
      const __m256i words =
          _mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data())));
      const __m256i nibbles = _mm256_and_si256(
          _mm256_or_si256(_mm256_srli_epi16(words, 4), _mm256_slli_epi16(words, 8)),
          _mm256_set1_epi8(0xf));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                          _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(digits()), nibbles));
    }
    return PortableHex::bytes(out, bytes);
  }

 private:
  static __m128i digits() {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(PortableHex::digits));
  }
};

}  // namespace ripwalk::trace
