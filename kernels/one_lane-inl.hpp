// The shared arithmetic on single numbers, with Highway's names for the operations.
//
// It has no include guard: the GPU and the host each include it as arithmetic-inl.hpp says.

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
template <class T> HALOTILE_MATH bool Eq(T a, T b) { return a == b; }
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
