// The shared arithmetic on single numbers.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/plan.hpp"

namespace halotile::kernels::cuda {

#define HALOTILE_MATH __device__ __forceinline__
#define HALOTILE_PRAGMA(text) _Pragma(#text)
#define HALOTILE_UNROLL(times) HALOTILE_PRAGMA(unroll times)

template <class T>
struct One {
  using Lane = T;
};
template <class D>
using TFromD = typename D::Lane;

// clang-format off
template <class T> HALOTILE_MATH T Set(One<T>, std::type_identity_t<T> value) { return value; }
template <class T> HALOTILE_MATH T Add(T a, T b) { return a + b; }
template <class T> HALOTILE_MATH T Sub(T a, T b) { return a - b; }
template <class T> HALOTILE_MATH T Mul(T a, T b) { return a * b; }
template <class T> HALOTILE_MATH T Div(T a, T b) { return a / b; }
template <class T> HALOTILE_MATH T MulAdd(T a, T b, T c) { return fma(a, b, c); }
template <class T> HALOTILE_MATH T Min(T a, T b) { return min(a, b); }
template <class T> HALOTILE_MATH T Max(T a, T b) { return max(a, b); }
template <class T> HALOTILE_MATH T Abs(T a) { return fabs(a); }
template <class T> HALOTILE_MATH T Sqrt(T a) { return sqrt(a); }
template <class T> HALOTILE_MATH T Floor(T a) { return floor(a); }
template <class T> HALOTILE_MATH T Round(T a) { return rint(a); }
template <class T> HALOTILE_MATH bool IsNaN(T a) { return isnan(a); }
template <class T> HALOTILE_MATH bool Lt(T a, T b) { return a < b; }
template <class T> HALOTILE_MATH T IfThenElse(bool mask, T yes, T no) { return mask ? yes : no; }
template <class T> HALOTILE_MATH T IfThenZeroElse(bool mask, T no) { return mask ? T{} : no; }
HALOTILE_MATH int MulAdd(int a, int b, int c) { return a * b + c; }
HALOTILE_MATH int Mul(int a, int b) { return int(unsigned(a) * unsigned(b)); }
HALOTILE_MATH int ShiftRightSame(int a, int bits) { return a >> bits; }
// clang-format on

#include "kernels/arithmetic-inl.hpp"

template <class Sample>
inline constexpr Type kTypeOf = std::is_same_v<Sample, std::uint8_t>    ? Type::u8
                                : std::is_same_v<Sample, std::uint16_t> ? Type::u16
                                : std::is_same_v<Sample, std::int16_t>  ? Type::s16
                                                                        : Type::f32;

/// Calls `visit` with a zero of the type's C++ type.
template <class Visit>
HALOTILE_MATH void with_sample(Type type, Visit visit) {
  if (type == Type::f32) return visit(float{});
  if (type == Type::u8) return visit(std::uint8_t{});
  if (type == Type::u16) return visit(std::uint16_t{});
  visit(std::int16_t{});
}

/// Cheaper than a conversion: the byte becomes the low end of 2^23's mantissa.
__device__ __forceinline__ float byte_as_float(unsigned word, int index) {
  return __uint_as_float(__byte_perm(word, 0x4B000000, 0x7440 + index)) - 0x1p23F;
}

/// A finished value as it is stored.
template <class Sample, class Value>
HALOTILE_MATH Sample to_sample(Value value) {
  if constexpr (std::is_same_v<Sample, float>) {
    return with_one_nan(One<float>{}, static_cast<float>(value));
  } else if constexpr (std::is_same_v<Value, int>) {
    return static_cast<Sample>(saturated(One<int>{}, value, kTypeOf<Sample>));
  } else {
    return static_cast<Sample>(static_cast<int>(nearest_level(One<Value>{}, value, kTypeOf<Sample>)));
  }
}

template <class Sum, int kCount>
HALOTILE_MATH void finish_each(Sum (&sums)[kCount], const Scaling<Sum>& how) {
#pragma unroll
  for (Sum& sum : sums) sum = finished(One<Sum>{}, sum, how);
}

template <class Sum, int kCount>
HALOTILE_MATH void finish_all(Sum (&sums)[kCount], const Scaling<Sum>& how) {
  if constexpr (!std::is_same_v<Sum, int>) {
    // With its choices known when compiling, the usual finish is one instruction.
    if (how.divisor == 1 && !how.half_up) {
      Scaling<Sum> plain;
      plain.scale = how.scale;
      plain.offset = how.offset;
      return finish_each(sums, plain);
    }
  }
  finish_each(sums, how);
}

}  // namespace halotile::kernels::cuda
